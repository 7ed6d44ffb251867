/* Which reducer a record goes to. */
#pragma once

#include <stdint.h>

#include "base/slice.h"

struct partitioning {
    uint32_t count;
    /* Either the job's own choice, which must be below `count`... */
    uint32_t (*choose)(void *context, struct slice key, struct slice value, uint32_t count);
    void *context;
    /* ...or ranges: partition i + 1 starts at key i of these count - 1 sorted keys.
     * With neither, the key's hash decides. */
    const struct slice *boundaries;
    /* Each boundary has a further byte: how many 256ths of that key's own records stay before it.
     */
    bool spread;
};

/* Hadoop's hash of bytes, running on from `hash`. A whole Text key starts from 1. */
uint32_t hadoop_hash(uint32_t hash, struct slice bytes);

static inline uint32_t partition_of_hash(uint32_t hash, uint32_t count)
{
    return (hash & INT32_MAX) % count;
}

/* Ranges are cut after sorting, which is cheaper than a search for each record: this gives 0. */
static inline uint32_t partition_before_sorting(const struct partitioning *partitioning,
                                                struct slice key, struct slice value)
{
    if (partitioning->count == 1 || partitioning->boundaries)
        return 0;
    if (partitioning->choose)
        return partitioning->choose(partitioning->context, key, value, partitioning->count);
    return partition_of_hash(hadoop_hash(1, key), partitioning->count);
}
