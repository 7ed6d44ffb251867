/* The engine sorts bytes. For any other order a record is wrapped: its key becomes bytes that sort
 * as it should, and the real key travels at the front of its value. */
#pragma once

#include "streaming/job.h"

struct key_order {
    const struct streaming_job *job;
    enum writable_type type;
};

bool order_wraps(const struct key_order *order);
/* Appends the key that the engine sees. May replace the content of `scratch`. */
void order_encode(const struct key_order *order, struct slice key, struct buf *scratch,
                  struct buf *out);
/* Chooses the reducer for a record as the engine sees it. Not for ranges. Any thread may call it.
 */
uint32_t order_partition(const struct key_order *order, struct slice key, struct slice value,
                         uint32_t count);

/* A zeroed one may be freed. Errors stick to `out`, not to the wrapper. */
struct wrapping_sink {
    struct record_sink sink;
    const struct key_order *order;
    struct record_sink *out;
    struct buf record, scratch;
};

/* Returns the sink to use, which is `out` itself if the order needs no wrapping. */
struct record_sink *order_wrap(const struct key_order *order, struct record_sink *out,
                               struct wrapping_sink *wrapper);
void wrapping_sink_free(struct wrapping_sink *wrapper);

/* Real keys, each with the values next to each other that have the very same key. */
struct unwrapped_groups {
    struct record_stream stream;
    struct groups groups;
    struct groups *in;
};

/* Returns the groups to read, which are `in` itself if the order needs no wrapping. */
struct groups *order_unwrap(const struct key_order *order, struct groups *in,
                            struct unwrapped_groups *unwrapped);
/* Also makes the wrapped groups count the real keys. */
void unwrapped_groups_free(struct unwrapped_groups *unwrapped);
