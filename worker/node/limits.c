/* Watches what running containers use. Reading /proc or the disk can stall, so each look is taken
 * off the loop, on copies. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/account.h"
#include "base/file.h"
#include "base/log.h"
#include "base/process.h"
#include "base/task_memory.h"
#include "worker/node/node.h"

#define LOOK_PERIOD_MS 200
#define LOG_KEPT_BYTES (64 * MIB)

struct usage {
    uint64_t container;
    pid_t pid;
    const Pb__Account *account;
    const char *log_path, *cgroup;
    uint64_t limit_bytes; /* 0 for an AppMaster, which has none */
    uint64_t memory_bytes;
    bool lost_a_process; /* to the kernel, for lack of memory */
};

struct look {
    struct worker *worker;
    struct arena arena;
    VEC(struct usage) usages;
    VEC(const char *) spent_cgroups;
};

/* Pages of files are not counted: the kernel can drop them. */
static const struct memory_source {
    const char *file, *fields[2];
} resident = { "status", { "\nRssAnon:", "\nRssShmem:" } },
  proportional = { "smaps_rollup", { "\nPss_Anon:", "\nPss_Shmem:" } };

struct tally {
    bool exact;
    uint64_t bytes;
    VEC(pid_t) uncounted;
};

static bool add_process(pid_t pid, const struct memory_source *source, struct tally *tally)
{
    char *path = xasprintf("/proc/%d/%s", pid, source->file);
    struct buf text = { 0 };
    struct err gone;
    bool found = file_read(path, MIB, &text, &gone) == 0;
    for (size_t i = 0; found && i < COUNT_OF(source->fields); i++) {
        const char *field = strstr(buf_text(&text), source->fields[i]);
        if ((found = field != NULL))
            tally->bytes += strtoull(field + strlen(source->fields[i]), NULL, 10) * KIB;
    }
    buf_free(&text);
    free(path);
    return found;
}

static void note_child(pid_t pid, void *tally)
{
    vec_push(&((struct tally *)tally)->uncounted, pid);
}

/* A container adopts its orphans, so all that it started is below it. A script that runs itself
 * makes that too deep for recursion. */
static void add_tree(pid_t root, struct tally *tally)
{
    for (note_child(root, tally); tally->uncounted.count;) {
        pid_t pid = tally->uncounted.items[--tally->uncounted.count];
        if (!tally->exact || !add_process(pid, &proportional, tally))
            (void)add_process(pid, &resident, tally);
        char *threads = xasprintf("/proc/%d/task", pid);
        process_each_child(threads, note_child, tally);
        free(threads);
    }
    vec_free(&tally->uncounted);
}

/* The quick count has each page that forked processes share once for each of them. The exact one
 * walks their page tables, so it is made only where it matters. */
static uint64_t measure_memory(const struct usage *usage)
{
    struct tally quick = { .exact = false }, exact = { .exact = true };
    add_tree(usage->pid, &quick);
    if (quick.bytes <= usage->limit_bytes)
        return quick.bytes;
    struct err ignored; /* only its own account may read a process's page tables */
    if (account_assume(usage->account, &ignored) < 0)
        return quick.bytes;
    add_tree(usage->pid, &exact);
    account_resume();
    return exact.bytes;
}

/* Keeps the end, where a failure shows. Where no hole can be made, the log starts afresh. */
static void cap_log(const char *path)
{
    struct stat log;
    if (stat(path, &log) < 0 || (uint64_t)log.st_size <= LOG_KEPT_BYTES)
        return;
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    off_t dropped = log.st_size - (off_t)LOG_KEPT_BYTES;
    if (fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, dropped) < 0 &&
        ftruncate(fd, 0) < 0)
        log_warn("cannot shorten %s: %s", path, strerror(errno));
    (void)close(fd);
}

static void take_look(void *context)
{
    struct look *look = context;
    VEC_EACH (usage, &look->usages) {
        usage->memory_bytes = usage->limit_bytes ? measure_memory(usage) : 0;
        if (usage->cgroup)
            task_cgroup_adjust(&look->worker->cgroups, usage->cgroup, usage->limit_bytes);
        usage->lost_a_process = usage->cgroup && cgroup_had_oom_kill(usage->cgroup);
        cap_log(usage->log_path);
    }
    VEC_EACH (dir, &look->spent_cgroups)
        (void)rmdir(*dir);
}

static void blame_memory(struct local_container *container, uint64_t peak_bytes)
{
    container->killed_for = arena_printf(
        &container->arena,
        "it was killed for using %" PRIu64 " MB of memory, over its limit of %u MB; raise %s or %s",
        divide_up(peak_bytes, MIB), container->order->memory_mb,
        task_memory_setting(PB__TASK_KIND__MAP), task_memory_setting(PB__TASK_KIND__REDUCE));
}

/* It takes two looks in a row, as a child that has yet to exec counts its parent's memory again. */
static void judge(struct local_container *container, const struct usage *usage)
{
    uint64_t before = container->excess_bytes;
    container->excess_bytes = usage->memory_bytes > usage->limit_bytes ? usage->memory_bytes : 0;
    if (before && container->excess_bytes)
        blame_memory(container, max_u64(before, usage->memory_bytes));
    else if (!usage->lost_a_process)
        return;
    (void)kill(container->pid, SIGKILL); /* not yet reaped, so the pid is still its own */
}

static void on_look_taken(void *context)
{
    struct look *look = context;
    VEC_EACH (usage, &look->usages)
        VEC_EACH (container, &look->worker->containers)
            if ((*container)->order->id == usage->container && (*container)->pid)
                judge(*container, usage);
    limits_watch(look->worker);
    vec_free(&look->usages);
    vec_free(&look->spent_cgroups);
    arena_free(&look->arena);
    free(look);
}

static uint64_t limit_bytes(uint32_t memory_mb)
{
#ifdef WEFT_SANITIZED /* shadow memory, and freed memory that is held back */
    return memory_mb ? (6 * (uint64_t)memory_mb + 384) * MIB : 0;
#else
    return memory_mb * MIB;
#endif
}

static void start_look(void *worker)
{
    struct look *look = xcalloc(1, sizeof *look);
    look->worker = worker;
    VEC_EACH (each, &look->worker->containers) {
        const struct local_container *container = *each;
        if (!container->pid)
            continue;
        const Pb__Account *account = container->job->account;
        struct usage usage = {
            .container = container->order->id,
            .pid = container->pid,
            .account = account ? message_clone(&look->arena, &account->base) : NULL,
            .log_path = arena_strdup(&look->arena, container->log_path),
            .cgroup = container->cgroup ? arena_strdup(&look->arena, container->cgroup) : NULL,
            .limit_bytes = limit_bytes(container->order->memory_mb),
        };
        vec_push(&look->usages, usage);
    }
    VEC_EACH (dir, &look->worker->spent_cgroups) {
        vec_push(&look->spent_cgroups, arena_strdup(&look->arena, *dir));
        free(*dir);
    }
    look->worker->spent_cgroups.count = 0;
    if (look->usages.count || look->spent_cgroups.count)
        loop_offload(look->worker->loop, take_look, on_look_taken, look);
    else
        on_look_taken(look);
}

void limits_watch(struct worker *worker)
{
    loop_after(worker->loop, LOOK_PERIOD_MS, start_look, worker);
}

struct confinement {
    struct arena arena;
    const struct worker *worker;
    const char *cgroup, *staging;
    pid_t pid;
    uint64_t limit_bytes;
};

static void confine(void *context)
{
    const struct confinement *task = context;
    const struct worker *worker = task->worker;
    /* The kernel cannot drop files that are in memory, and would count them against the task. */
    bool writes_to_memory = path_is_in_memory(task->staging);
    for (size_t i = 0; i < worker->disks.count; i++)
        writes_to_memory |= path_is_in_memory(worker->disks.roots[i]);
    if (!writes_to_memory)
        task_cgroup_confine(&worker->cgroups, task->cgroup, task->pid, task->limit_bytes);
}

static void on_confined(void *context)
{
    struct confinement *task = context;
    arena_free(&task->arena);
    free(task);
}

void limits_confine(struct worker *worker, const struct local_container *container)
{
    if (!container->cgroup || !container->order->app_master || !container->order->memory_mb)
        return;
    struct confinement *task = xcalloc(1, sizeof *task);
    task->worker = worker;
    task->cgroup = arena_strdup(&task->arena, container->cgroup);
    task->staging = arena_strdup(&task->arena, container->job->submission->staging);
    task->pid = container->pid;
    task->limit_bytes = limit_bytes(container->order->memory_mb);
    loop_offload(worker->loop, confine, on_confined, task);
}

void limits_release(struct worker *worker, struct local_container *container)
{
    if (!container->cgroup)
        return;
    vec_push(&worker->spent_cgroups, xstrdup(container->cgroup));
    if (container->killed_for || !cgroup_had_oom_kill(container->cgroup))
        return;
    uint64_t peak_bytes = task_cgroup_hit_ceiling(&worker->cgroups, container->cgroup);
    if (peak_bytes)
        blame_memory(container, peak_bytes);
    else
        container->killed_for = "it was killed because its worker's host ran out of memory; lower "
                                "that worker's --memory-mb";
}
