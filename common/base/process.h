/* Starting processes, and making sure that none is left behind. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/buf.h"

struct spawn_request {
    const char *path;
    char *const *argv;
    char *const *environment; /* NULL: this process's */
    const char *directory;    /* NULL: this process's */
    int stdio[3];
    bool own_session;
};

/* Starts a program with default signal handling and only the three descriptors.
 * Returns its pid, or -1 with the errno of the failed exec in `err`. */
pid_t process_spawn(const struct spawn_request *request, struct err *err);
/* Like "exited with status 3" or "was killed by signal 9 (Killed)". */
void process_describe_exit(int wait_status, struct buf *out);

typedef void process_visit_fn(pid_t pid, void *context);
/* Visits the children of the process whose threads are listed in `threads_path`, /proc/PID/task. */
void process_each_child(const char *threads_path, process_visit_fn *visit, void *context);

/* From now on, descendants whose parents die become children of this process. */
void process_adopt_orphans(void);
/* Kills and reaps children, then the orphans that leaves, until only those remain for which
 * `spare` (if not NULL) is true. Only children are signalled, so no recycled pid can be hit.
 * Safe in a signal handler. */
void process_kill_children(bool (*spare)(pid_t child, void *context), void *context);

/* Asks for `signal_number` when the parent dies, and raises it now if `parent` already has. */
void process_follow_parent(pid_t parent, int signal_number);
/* Fills those of descriptors 0 to 2 that are closed with ones that fail in the same way. Otherwise
 * the next file or socket would get that number, and messages would be written into it. */
void process_reserve_stdio(void);
/* A merge opens many files at once. */
void process_raise_file_limit(void);
uint64_t process_file_limit(void); /* how many it may have open */
