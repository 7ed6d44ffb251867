/* Linux control groups, of version 1 or 2. */
#pragma once

#include "base/arena.h"
#include "base/err.h"

struct cgroup {
    const char *dir;   /* NULL if it is not mounted */
    size_t mount_size; /* dir's first so many bytes are the highest cgroup in sight */
    bool is_v2;
};

/* What /proc says of a process. */
struct cgroup_view {
    const char *memberships, *mounts;
};

/* `process_dir` is like /proc/self. What cannot be read is empty. */
struct cgroup_view cgroup_view_read(const char *process_dir, struct arena *arena);
/* The process's cgroup for a controller: in its version 1 hierarchy, or else in the unified one. */
struct cgroup cgroup_find(const struct cgroup_view *view, const char *controller,
                          struct arena *arena);

/* Reads the number that follows `key` and a space at the start of a line. With no key, reads the
 * file's first number. False if there is none, as with "max", or if it is negative. */
bool cgroup_read_number(const char *dir, const char *file, const char *key, uint64_t *value);
/* Whether the file, a list with spaces between, has the word. */
bool cgroup_lists(const char *dir, const char *file, const char *word);
bool cgroup_write(const char *dir, const char *file, const char *format, ...) PRINTF_LIKE(3);
/* Whether the kernel has killed one of its processes for lack of memory. */
bool cgroup_had_oom_kill(const char *dir);
