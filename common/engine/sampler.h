/* Keeps a bounded, even sample of the keys put into it, to find ranges of equal weight. */
#pragma once

#include "base/arena.h"
#include "base/sink.h"
#include "base/vec.h"

struct sampled_key {
    struct slice key;
    uint64_t weight;
};

struct sampler {
    struct record_sink sink;
    VEC(struct sampled_key) keys;
    uint64_t bytes, stride;
    size_t (*key_size)(const void *context, struct slice key);
    const void *context;
};

/* `key_size`, unless NULL, says how much of each key to keep. */
void sampler_init(struct sampler *sampler,
                  size_t (*key_size)(const void *context, struct slice key), const void *context);
/* The `partitions - 1` sorted keys at which partitions start. Some may be equal. partition.h
 * explains `spread`. */
struct slice *sampler_boundaries(struct sampler *sampler, uint32_t partitions, bool spread,
                                 struct arena *arena);
void sampler_free(struct sampler *sampler);
