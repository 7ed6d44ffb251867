/* Time in milliseconds. Deadlines use the monotonic clock; the wall clock is only for people. */
#pragma once

#include <stdint.h>
#include <time.h>

static inline uint64_t clock_read_ms(clockid_t clock)
{
    struct timespec time;
    (void)clock_gettime(clock, &time);
    return (uint64_t)time.tv_sec * 1000 + (uint64_t)time.tv_nsec / 1000000;
}

static inline uint64_t now_ms(void)
{
    return clock_read_ms(CLOCK_MONOTONIC);
}

static inline uint64_t wall_clock_ms(void)
{
    return clock_read_ms(CLOCK_REALTIME);
}

static inline struct timespec timespec_of_ms(uint64_t ms)
{
    return (struct timespec){ (time_t)(ms / 1000), (long)(ms % 1000) * 1000000 };
}

/* A signal ends the sleep early. */
static inline void sleep_ms(uint64_t ms)
{
    struct timespec time = timespec_of_ms(ms);
    (void)nanosleep(&time, NULL);
}
