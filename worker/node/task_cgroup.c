#include "worker/node/task_cgroup.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/process.h"
#include "base/slice.h"

/* The worker's pid follows. */
#define NAME_PREFIX "weft-worker-"

static const struct dialect {
    const char *ceiling, *swap, *cache, *hits_file, *hits_key;
} v1 = { "memory.limit_in_bytes", "memory.swappiness", "cache", "memory.failcnt", NULL },
  v2 = { "memory.max", "memory.swap.max", "file", "memory.events", "oom" };

static const struct dialect *dialect_of(const struct task_cgroups *groups)
{
    return groups->is_v2 ? &v2 : &v1;
}

/* Those of this process and of the dead. The kernel refuses to remove one that has a process. */
static void remove_unused(const char *parent)
{
    DIR *entries = opendir(parent);
    if (!entries)
        return;
    for (const struct dirent *entry; (entry = readdir(entries));) {
        if (!text_starts_with(entry->d_name, NAME_PREFIX))
            continue;
        pid_t owner = (pid_t)strtol(entry->d_name + strlen(NAME_PREFIX), NULL, 10);
        if (owner == getpid() || (owner > 0 && kill(owner, 0) < 0 && errno == ESRCH))
            (void)unlinkat(dirfd(entries), entry->d_name, AT_REMOVEDIR);
    }
    (void)closedir(entries);
}

static void leave_leaf(const char *parent)
{
    (void)cgroup_write(parent, "cgroup.subtree_control", "-memory");
    (void)cgroup_write(parent, "cgroup.procs", "0");
}

/* Version 2 lets a cgroup limit its children only while it holds no process itself. So this fails
 * unless the worker is alone there, as in a systemd service. */
static const char *enter_leaf(const char *parent, struct arena *arena)
{
    const char *leaf = arena_printf(arena, "%s/" NAME_PREFIX "%d", parent, getpid());
    if (!cgroup_lists(parent, "cgroup.controllers", "memory") || mkdir(leaf, 0755) < 0)
        return NULL;
    if (cgroup_write(leaf, "cgroup.procs", "0") &&
        cgroup_write(parent, "cgroup.subtree_control", "+memory"))
        return leaf;
    leave_leaf(parent);
    (void)rmdir(leaf);
    return NULL;
}

void task_cgroups_open(struct task_cgroups *groups)
{
    *groups = (struct task_cgroups){ 0 };
    struct arena *arena = &groups->arena;
    struct cgroup_view view = cgroup_view_read("/proc/self", arena);
    struct cgroup own = cgroup_find(&view, "memory", arena);
    if (!own.dir || access(own.dir, W_OK) < 0)
        return;
    remove_unused(own.dir);
    groups->is_v2 = own.is_v2;
    if (!own.is_v2 || cgroup_lists(own.dir, "cgroup.subtree_control", "memory") ||
        (groups->own_leaf = enter_leaf(own.dir, arena)))
        groups->parent = own.dir;
}

void task_cgroups_close(const struct task_cgroups *groups)
{
    if (groups->own_leaf)
        leave_leaf(groups->parent);
    if (groups->parent)
        remove_unused(groups->parent);
}

char *task_cgroup_dir(const struct task_cgroups *groups, uint64_t container, struct arena *arena)
{
    return groups->parent ? arena_printf(arena, "%s/" NAME_PREFIX "%d-container-%" PRIx64,
                                         groups->parent, getpid(), container)
                          : NULL;
}

static uint64_t ceiling_bytes(uint64_t limit_bytes, uint64_t cache_bytes)
{
    return (limit_bytes + limit_bytes / 16 + 16 * MIB + cache_bytes) / MIB * MIB;
}

/* A parent goes first, so that no child that it starts meanwhile is missed. */
static void move_tree(pid_t pid, void *dir)
{
    if (!cgroup_write(dir, "cgroup.procs", "%d", pid))
        return;
    char *threads = xasprintf("/proc/%d/task", pid);
    process_each_child(threads, move_tree, dir);
    free(threads);
}

/* Until then the pid is its own. */
static bool is_unreaped(pid_t child)
{
    siginfo_t unread;
    return waitid(P_PID, (id_t)child, &unread, WEXITED | WNOHANG | WNOWAIT) == 0;
}

void task_cgroup_confine(const struct task_cgroups *groups, const char *dir, pid_t child,
                         uint64_t limit_bytes)
{
    const struct dialect *dialect = dialect_of(groups);
    if (!is_unreaped(child) || mkdir(dir, 0755) < 0)
        return;
    (void)chmod(dir, 0755); /* whatever the umask, the container reads its own counters */
    (void)cgroup_write(dir, dialect->swap, "0");
    if (cgroup_write(dir, dialect->ceiling, "%" PRIu64, ceiling_bytes(limit_bytes, 0)) &&
        is_unreaped(child))
        move_tree(child, (char *)dir);
}

void task_cgroup_adjust(const struct task_cgroups *groups, const char *dir, uint64_t limit_bytes)
{
    const struct dialect *dialect = dialect_of(groups);
    uint64_t cache, shared, ceiling;
    if (!cgroup_read_number(dir, "memory.stat", dialect->cache, &cache) ||
        !cgroup_read_number(dir, "memory.stat", "shmem", &shared) ||
        !cgroup_read_number(dir, dialect->ceiling, NULL, &ceiling) || cgroup_had_oom_kill(dir))
        return;
    uint64_t wanted = ceiling_bytes(limit_bytes, cache - min_u64(shared, cache));
    if (wanted != ceiling)
        (void)cgroup_write(dir, dialect->ceiling, "%" PRIu64, wanted);
}

uint64_t task_cgroup_hit_ceiling(const struct task_cgroups *groups, const char *dir)
{
    const struct dialect *dialect = dialect_of(groups);
    uint64_t hits, ceiling = 0;
    if (cgroup_read_number(dir, dialect->hits_file, dialect->hits_key, &hits) && hits)
        (void)cgroup_read_number(dir, dialect->ceiling, NULL, &ceiling);
    return ceiling;
}
