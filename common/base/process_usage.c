#include "base/process_usage.h"

#include <time.h>

#include "base/process.h"

static void add_process(pid_t pid, void *total_ms)
{
    clockid_t clock;
    struct timespec used;
    if (clock_getcpuclockid(pid, &clock) == 0 && clock_gettime(clock, &used) == 0)
        *(uint64_t *)total_ms += (uint64_t)used.tv_sec * 1000 + (uint64_t)used.tv_nsec / 1000000;
    *(uint64_t *)total_ms += process_descendants_cpu_ms(pid);
}

uint64_t process_descendants_cpu_ms(pid_t pid)
{
    char *threads = xasprintf("/proc/%d/task", pid);
    uint64_t total_ms = 0;
    process_each_child(threads, add_process, &total_ms);
    free(threads);
    return total_ms;
}
