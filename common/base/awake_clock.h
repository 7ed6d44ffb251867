/* Time as a process has lived it. While it is stopped or starved it hears from nobody, so that time
 * is left out of the timeouts it holds others to. Feed it a monotonic clock several times a second.
 */
#pragma once

#include <stdint.h>

#define STALL_MS 1000

struct awake_clock {
    uint64_t real;       /* the latest reading */
    uint64_t now;        /* the same, less all stalls */
    uint64_t stalled_at; /* `now` at the latest stall, or 0 */
};

static inline struct awake_clock awake_clock_start(uint64_t real)
{
    return (struct awake_clock){ .real = real, .now = real };
}

static inline void awake_clock_advance(struct awake_clock *clock, uint64_t real)
{
    if (real - clock->real > STALL_MS)
        clock->stalled_at = clock->now;
    else
        clock->now += real - clock->real;
    clock->real = real;
}
