#include "base/process_usage.h"

#include "base/clock.h"
#include "base/file.h"

uint64_t process_descendants_cpu_ms(pid_t pid)
{
    char *path = xasprintf("/proc/%d/task/%d/children", pid, pid);
    struct buf children = { 0 };
    (void)file_read(path, MIB, &children, &(struct err){ 0 }); /* it may just have ended */
    uint64_t total = 0;
    char *rest = buf_text(&children);
    for (pid_t child; (child = (pid_t)strtol(rest, &rest, 10)) > 0;) {
        clockid_t clock;
        struct timespec used;
        if (clock_getcpuclockid(child, &clock) == 0 && clock_gettime(clock, &used) == 0)
            total += (uint64_t)used.tv_sec * 1000 + (uint64_t)used.tv_nsec / 1000000;
        total += process_descendants_cpu_ms(child);
    }
    buf_free(&children);
    free(path);
    return total;
}
