/* How much of the machine a process may use. */
#pragma once

#include <stdint.h>

struct capacity {
    uint32_t cores;     /* a fractional quota is rounded up */
    uint32_t memory_mb; /* at least 1 */
};

/* The least that the machine, the affinity mask (which a cpuset narrows), and this process's
 * cgroups and their ancestors allow. */
struct capacity capacity_of_host(void);
/* Lowers `most` to the cgroup limits of a process. `process_dir` is like /proc/self. */
struct capacity capacity_within_cgroups(struct capacity most, const char *process_dir);
