#include "base/capacity.h"

#include <sched.h>
#include <unistd.h>

#include "base/cgroup.h"

#define NO_LIMIT UINT64_MAX

typedef uint64_t limit_fn(const char *dir, bool is_v2);

/* cpu.max holds the quota, a space and the period. */
static bool read_period_v2(const char *dir, uint64_t quota, uint64_t *period)
{
    char *key = xasprintf("%llu", (unsigned long long)quota);
    bool found = cgroup_read_number(dir, "cpu.max", key, period);
    free(key);
    return found;
}

static uint64_t core_limit(const char *dir, bool is_v2)
{
    uint64_t quota, period;
    bool found = cgroup_read_number(dir, is_v2 ? "cpu.max" : "cpu.cfs_quota_us", NULL, &quota) &&
                 (is_v2 ? read_period_v2(dir, quota, &period)
                        : cgroup_read_number(dir, "cpu.cfs_period_us", NULL, &period));
    return found && period ? divide_up(quota, period) : NO_LIMIT;
}

/* Past memory.high the kernel throttles, which is as bad for a task as a hard limit. */
static uint64_t memory_limit_mb(const char *dir, bool is_v2)
{
    uint64_t hard = NO_LIMIT, high = NO_LIMIT, inherited = NO_LIMIT;
    (void)cgroup_read_number(dir, is_v2 ? "memory.max" : "memory.limit_in_bytes", NULL, &hard);
    if (is_v2)
        (void)cgroup_read_number(dir, "memory.high", NULL, &high);
    else /* which also covers the ancestors that are out of sight */
        (void)cgroup_read_number(dir, "memory.stat", "hierarchical_memory_limit", &inherited);
    return min_u64(hard, min_u64(high, inherited)) / MIB;
}

static uint32_t lowest_limit(const struct cgroup_view *view, const char *controller,
                             limit_fn *limit, uint64_t most, struct arena *arena)
{
    struct cgroup group = cgroup_find(view, controller, arena);
    for (char *dir = (char *)group.dir; dir;) {
        most = min_u64(most, limit(dir, group.is_v2));
        char *last = strrchr(dir + group.mount_size, '/');
        if (last)
            *last = 0;
        else
            dir = NULL;
    }
    return (uint32_t)max_u64(most, 1);
}

struct capacity capacity_within_cgroups(struct capacity most, const char *process_dir)
{
    struct arena arena = { 0 };
    struct cgroup_view view = cgroup_view_read(process_dir, &arena);
    struct capacity allowed = {
        .cores = lowest_limit(&view, "cpu", core_limit, most.cores, &arena),
        .memory_mb = lowest_limit(&view, "memory", memory_limit_mb, most.memory_mb, &arena),
    };
    arena_free(&arena);
    return allowed;
}

struct capacity capacity_of_host(void)
{
    cpu_set_t allowed[8]; /* one holds 1024 cores, and the call fails on a machine with more */
    bool known = sched_getaffinity(0, sizeof allowed, allowed) == 0;
    uint64_t bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    struct capacity machine = {
        .cores = known ? (uint32_t)CPU_COUNT_S(sizeof allowed, allowed) : 1,
        .memory_mb = (uint32_t)(bytes / MIB),
    };
    return capacity_within_cgroups(machine, "/proc/self");
}
