/* k-way merge of segments. Equal keys leave in order of origin, so output is repeatable.
 * Memory is one block for each segment, however long they are. One thread per merger. */
#pragma once

#include "engine/segment.h"
#include "engine/stream.h"

struct merger;

/* Borrows the segments' memory and paths. No two segments may hold records of one origin.
 * A failure to open shows as the stream's error. */
struct merger *merger_open(const struct segment *segments, size_t count) NEVER_NULL;
struct record_stream *merger_stream(struct merger *merger) NEVER_NULL;
/* The index of the segment that the stream's error came from. */
size_t merger_failed_segment(const struct merger *merger);
/* Has `report` called now and then with the share of the input that has been read. */
void merger_watch(struct merger *merger, void (*report)(void *context, double share),
                  void *context);
void merger_close(struct merger *merger); /* accepts NULL */

struct merge_limits {
    size_t factor;   /* the most segments in one merge */
    uint64_t memory; /* for their blocks */
};

struct merge_pass {
    size_t first, count;
};

/* If the segments are too many for one merge, picks neighbours to merge into one beforehand, so
 * that as little as possible is rewritten. Otherwise `count` is 0. Looks only at sizes. */
struct merge_pass merge_next_pass(const struct segment *segments, size_t count,
                                  struct merge_limits limits);
