/* A memory cgroup for each container, so that the kernel stops a burst between two of the worker's
 * looks. Its ceiling is the container's limit, a margin for the kernel's own use, and the page
 * cache that it holds: so a task keeps its scratch files cached, but takes no more of the machine.
 */
#pragma once

#include <sys/types.h>

#include "base/cgroup.h"

/* Constant once open, so any thread may read it. */
struct task_cgroups {
    const char *parent; /* NULL if this process may make no cgroups */
    const char *own_leaf;
    bool is_v2;
    struct arena arena;
};

/* Also removes the cgroups that killed workers left. */
void task_cgroups_open(struct task_cgroups *groups);
/* Once all containers are reaped. Leaves the hierarchy as it was found. */
void task_cgroups_close(const struct task_cgroups *groups);
/* The directory that a container's cgroup would have, or NULL. */
char *task_cgroup_dir(const struct task_cgroups *groups, uint64_t container, struct arena *arena);

/* Makes the cgroup, and moves a child of this process there with all that it has started. This can
 * wait some milliseconds for the kernel. */
void task_cgroup_confine(const struct task_cgroups *groups, const char *dir, pid_t child,
                         uint64_t limit_bytes);
/* Moves the ceiling with the page cache. Does nothing if the cgroup is not there. */
void task_cgroup_adjust(const struct task_cgroups *groups, const char *dir, uint64_t limit_bytes);
/* The ceiling in bytes, if the container has come up against it; else 0. */
uint64_t task_cgroup_hit_ceiling(const struct task_cgroups *groups, const char *dir);
