#include "worker/task/streaming/leftovers.h"

#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/process.h"
#include "base/process_usage.h"
#include "base/text.h"
#include "storage/storage.h"

#define CHECK_PERIOD_MS 250
#define MOST_IDLE_MS 5000
#define LEAST_WORK_MS 100 /* in that time; a loop of status reports takes less */

/* The descendants that have the pipe open. */
struct holders {
    struct stat pipe;
    VEC(pid_t) sleeps;
    const char *writer; /* the name of one that is something else */
    struct arena arena;
};

static bool holds_pipe(struct holders *holders, pid_t pid)
{
    struct err unknown;
    struct stat file;
    const char *dir = arena_printf(&holders->arena, "/proc/%d/fd", pid);
    for (char **fd = storage_posix.list(dir, &holders->arena, &unknown); fd && *fd; fd++)
        if (stat(arena_printf(&holders->arena, "%s/%s", dir, *fd), &file) == 0 &&
            file.st_ino == holders->pipe.st_ino && file.st_dev == holders->pipe.st_dev)
            return true;
    return false;
}

static void add_holders(pid_t pid, void *context)
{
    struct holders *holders = context;
    struct arena *arena = &holders->arena;
    struct buf name = { 0 };
    struct err gone;
    if (holds_pipe(holders, pid) &&
        file_read(arena_printf(arena, "/proc/%d/comm", pid), KIB, &name, &gone) == 0) {
        char *program = text_trim(arena_copy(arena, buf_slice(&name)));
        if (strcmp(program, "sleep") == 0)
            vec_push(&holders->sleeps, pid);
        else
            holders->writer = program;
    }
    buf_free(&name);
    process_each_child(arena_printf(arena, "/proc/%d/task", pid), add_holders, holders);
}

int leftovers_watch(struct leftovers *leftovers, int output, uint64_t moved, struct err *err)
{
    uint64_t now = now_ms();
    if (!leftovers->checked_ms)
        leftovers->checked_ms = leftovers->busy_ms = now;
    if (now - leftovers->checked_ms < CHECK_PERIOD_MS)
        return 0;
    uint64_t cpu_ms = process_descendants_cpu_ms(getpid());
    if (moved != leftovers->moved || cpu_ms >= leftovers->cpu_ms + LEAST_WORK_MS)
        *leftovers = (struct leftovers){ .busy_ms = now, .moved = moved, .cpu_ms = cpu_ms };
    leftovers->checked_ms = now;
    leftovers->cpu_ms = min_u64(leftovers->cpu_ms, cpu_ms);

    struct holders holders = { 0 };
    if (fstat(output, &holders.pipe) == 0)
        process_each_child("/proc/self/task", add_holders, &holders);
    /* A script that kills its loop of status reports leaves that loop's `sleep`, which writes
     * nothing. */
    for (size_t i = 0; !holders.writer && i < holders.sleeps.count; i++)
        (void)kill(holders.sleeps.items[i], SIGKILL);
    int rc = 0;
    if (now - leftovers->busy_ms >= MOST_IDLE_MS)
        rc = err_set(err, ERR_INVALID,
                     "it left %s idle with its standard output open, so more output may be to "
                     "come; have it wait for that process, or start it with >/dev/null",
                     holders.writer ? holders.writer : "a process");
    vec_free(&holders.sleeps);
    arena_free(&holders.arena);
    return rc;
}
