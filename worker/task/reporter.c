#include "worker/task/reporter.h"

#include <inttypes.h>
#include <signal.h>
#include <unistd.h>

#include "base/cgroup.h"
#include "base/clock.h"
#include "base/thread.h"
#include "engine/segment.h"
#include "monitor/trace.h"
#include "storage/storage.h"
#include "worker/task/scratch_limit.h"

#define PERIOD_MS 500

/* Time is counted in periods, so that a stall of the whole process is not held against the task. */
struct watch {
    unsigned activity;
    uint64_t idle_ms, unanswered;
};

static uint64_t idle_limit_ms(const struct reporter *reporter, const Pb__Progress *progress)
{
    uint64_t limit = (uint64_t)settings_integer(&reporter->context->settings, SETTING_TASK_TIMEOUT);
    /* None of the job's code runs in a shuffle, and each of its calls has a timeout of its own. */
    bool shuffling =
        progress->attempt->kind == PB__TASK_KIND__REDUCE && progress->needs_from != UINT64_MAX;
    return !limit ? UINT64_MAX : max_u64(limit, shuffling ? RPC_PATIENCE_MS : 0);
}

static Pb__ContainerExit *describe_end(const struct reporter *reporter, char *cause,
                                       struct arena *arena)
{
    struct task_pulse unread = { 0 };
    struct task task = {
        .context = reporter->context,
        .arena = arena,
        .result = message_new(arena, &pb__task_result__descriptor),
        .pulse = &unread,
    };
    task.result->error_kind = ERR_USER_CODE;
    attempt_log_end(reporter->log, &task);

    Pb__ContainerExit *end = message_new(arena, &pb__container_exit__descriptor);
    end->cause = cause;
    end->has_log_tail = task.result->has_log_tail;
    end->log_tail = task.result->log_tail;
    return end;
}

static char *describe_hang(const struct reporter *reporter, uint64_t limit_ms, struct arena *arena)
{
    return arena_printf(arena,
                        "it read nothing and reported nothing for %g s. If it needs longer, "
                        "raise %s (now %" PRId64 " ms), or have it write lines that start "
                        "with reporter:status: to stderr, which keep a streaming task alive",
                        (double)limit_ms / 1000, setting_name(SETTING_TASK_TIMEOUT),
                        settings_integer(&reporter->context->settings, SETTING_TASK_TIMEOUT));
}

/* Returns false if the container is of no more use. */
static bool report(struct reporter *reporter, struct watch *watch, struct rpc_client *app_master)
{
    Pb__Progress progress = PB__PROGRESS__INIT;
    struct arena arena = { 0 };
    (void)pthread_mutex_lock(&reporter->lock);
    bool busy = reporter->busy;
    Pb__AttemptId attempt = attempt_id_message(reporter->attempt);
    progress.progress = reporter->pulse.progress;
    progress.needs_from = reporter->pulse.needs_from;
    unsigned activity = reporter->pulse.activity + blocks_handled() + storage_activity();
    char *flood = busy ? scratch_limit_enforce(reporter->context, reporter->attempt, &arena) : NULL;
    if (!flood) /* else the task stays held, so that it cannot blame its missing files */
        (void)pthread_mutex_unlock(&reporter->lock);
    if (!busy)
        return true;
    progress.container = reporter->context->launch->container->id;
    progress.attempt = &attempt;
    watch->idle_ms = activity == watch->activity ? watch->idle_ms + PERIOD_MS : 0;
    watch->activity = activity;

    struct err err;
    progress.trace = trace_read(&arena);
    attempt_log_follow(reporter->log);
    uint64_t limit_ms = idle_limit_ms(reporter, &progress);
    if (flood)
        progress.hang = describe_end(reporter, flood, &arena);
    else if (watch->idle_ms >= limit_ms)
        progress.hang = describe_end(reporter, describe_hang(reporter, limit_ms, &arena), &arena);
    int rc = rpc_send(app_master, &progress.base, &err);
    arena_free(&arena);
    watch->unanswered = rc < 0 ? watch->unanswered + 1 : 0;
    if (flood)
        return false;
    return rc == 0 || (err.kind != ERR_STALE && watch->unanswered * PERIOD_MS < RPC_PATIENCE_MS);
}

static void *report_until_unwanted(void *context)
{
    struct reporter *reporter = context;
    struct rpc_client *app_master = rpc_client_new(reporter->app_master);
    struct watch watch = { 0 };
    do
        sleep_ms(PERIOD_MS);
    while (report(reporter, &watch, app_master));
    rpc_client_free(app_master);
    /* Its worker would end it too, unless that is frozen or cut off. */
    (void)kill(getpid(), SIGHUP);
    return NULL;
}

void reporter_start(struct reporter *reporter, const struct container_context *context,
                    const struct rpc_peer *app_master, struct attempt_log *log)
{
    *reporter = (struct reporter){ context, app_master, log, .lock = PTHREAD_MUTEX_INITIALIZER };
    thread_start_detached(report_until_unwanted, reporter);
}

/* The loss of one program in a pipeline can pass for success. The worker says what happened. */
static void end_if_kernel_killed_a_child(const Pb__Launch *launch)
{
    if (launch->cgroup && cgroup_had_oom_kill(launch->cgroup))
        (void)raise(SIGHUP);
}

void reporter_watch(struct reporter *reporter, const struct attempt_id *attempt)
{
    if (!attempt)
        end_if_kernel_killed_a_child(reporter->context->launch);
    (void)pthread_mutex_lock(&reporter->lock);
    reporter->busy = attempt != NULL;
    if (attempt)
        reporter->attempt = *attempt;
    reporter->pulse.progress = 0;
    reporter->pulse.needs_from = 0;
    reporter->pulse.activity++;
    (void)pthread_mutex_unlock(&reporter->lock);
}
