/* Cores and memory: of a container, a worker, or any sum or difference of those. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct size {
    int64_t cores, memory_mb;
};

static inline struct size size_plus(struct size a, struct size b)
{
    return (struct size){ a.cores + b.cores, a.memory_mb + b.memory_mb };
}

static inline struct size size_times(struct size size, int64_t factor)
{
    return (struct size){ size.cores * factor, size.memory_mb * factor };
}

static inline struct size size_minus(struct size a, struct size b)
{
    return size_plus(a, size_times(b, -1));
}

static inline struct size size_max(struct size a, struct size b)
{
    return (struct size){ a.cores > b.cores ? a.cores : b.cores,
                          a.memory_mb > b.memory_mb ? a.memory_mb : b.memory_mb };
}

static inline struct size size_min(struct size a, struct size b)
{
    return size_minus(size_plus(a, b), size_max(a, b));
}

static inline bool size_fits(struct size size, struct size room)
{
    return size.cores <= room.cores && size.memory_mb <= room.memory_mb;
}

static inline bool size_equal(struct size a, struct size b)
{
    return a.cores == b.cores && a.memory_mb == b.memory_mb;
}
