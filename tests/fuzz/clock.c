/* The linker puts these in place of the C library's, for weft's code alone. Time passes only when
 * it is told to, so an input does the same on a busy machine. */
#include <stdatomic.h>

#include "base/clock.h"
#include "tests/fuzz/fuzz.h"

#define WALL_CLOCK_START_MS 1700000000000

int read_clock(clockid_t clock, struct timespec *time) __asm__("__wrap_clock_gettime");
int skip_sleep(const struct timespec *time, struct timespec *left) __asm__("__wrap_nanosleep");

static _Atomic uint64_t passed_ms = 1000000;

void fuzz_pass_time(uint64_t ms)
{
    passed_ms += ms;
}

int read_clock(clockid_t clock, struct timespec *time)
{
    *time = timespec_of_ms(passed_ms + (clock == CLOCK_REALTIME ? WALL_CLOCK_START_MS : 0));
    return 0;
}

int skip_sleep(const struct timespec *time, struct timespec *left)
{
    (void)left;
    fuzz_pass_time((uint64_t)time->tv_sec * 1000 + (uint64_t)time->tv_nsec / 1000000);
    return 0;
}
