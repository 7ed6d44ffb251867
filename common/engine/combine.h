/* Shrinks sorted map output on its way to disk. */
#pragma once

#include "base/sink.h"
#include "engine/segment_writer.h"

/* Merges the value at `from` into the one at `into`. Both may be unaligned. */
typedef void fold_fn(void *into, const void *from);

struct combiner {
    /* Either an associative fold over values that are all `fold_size` bytes... */
    fold_fn *fold;
    size_t fold_size;
    /* ...or any code. It is called from one thread at a time, which may not be the map's. */
    int (*run)(struct combiner *combiner, struct groups *in, struct record_sink *out,
               struct err *err);
};

struct combine_counts {
    uint64_t in, out;
};

#define COMBINE_OUT_OF_ORDER 1

/* Adds the combined stream to the writer's open segment. Returns 0, -1, or COMBINE_OUT_OF_ORDER if
 * the combiner's keys would leave the segment unsorted; the segment is then useless. */
int combine_stream(struct combiner *combiner, struct record_stream *in, struct segment_writer *out,
                   struct combine_counts *counts, struct err *err);
