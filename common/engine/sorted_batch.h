/* A batch of the ring buffer, sorted by partition and then key. */
#pragma once

#include "engine/partition.h"
#include "engine/ring.h"
#include "engine/stream.h"

struct sorted_batch {
    struct record_stream stream;
    const struct ring *ring;
    size_t *starts; /* of each partition in ring->sorted, and of the end */
    const struct sort_entry *next, *end;
    struct slice previous_key;
};

/* Borrows the batch's records and the ring's sort arrays until sorted_batch_free(). */
void sorted_batch_init(struct sorted_batch *sorted, const struct ring *ring,
                       struct ring_batch batch, const struct partitioning *partitioning);
/* Starts reading a partition, and ends the reading of any other. */
struct record_stream *sorted_batch_read(struct sorted_batch *sorted, uint32_t partition);
void sorted_batch_free(struct sorted_batch *sorted);
