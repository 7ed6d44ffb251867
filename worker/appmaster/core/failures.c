/* What a failed attempt costs its task, its worker and the job. */
#include "worker/appmaster/core/internal.h"

#define MOST_LISTED_FAILURES 20
/* As a failing worker is avoided for ever longer, so many take hours. */
#define MOST_EXCUSED_REPEATS 24

bool is_workers_fault(enum err_kind kind)
{
    return kind != ERR_INVALID && kind != ERR_USER_CODE;
}

static Pb__Failure *describe_failure(const struct job *job, struct attempt_id attempt,
                                     uint32_t host, const char *cause, struct arena *arena)
{
    Pb__Failure *failure = message_new(arena, &pb__failure__descriptor);
    failure->id = arena_array(arena, Pb__AttemptId, 1);
    *failure->id = attempt_id_message(attempt);
    failure->attempt = arena_strdup(arena, attempt_name(job->id, attempt).text);
    failure->worker = host_at(job, host)->node->name;
    failure->cause = arena_strdup(arena, cause);
    failure->count = 1;
    return failure;
}

void list_failure(struct job *job, struct attempt_id attempt, uint32_t host, const char *cause,
                  struct slice log_tail, bool is_fatal)
{
    count_task(job, attempt.kind, COUNTER_FAILED_MAPS);
    VEC_EACH (failure, &job->failures) {
        if (strcmp((*failure)->cause, cause) == 0) {
            (*failure)->count++;
            return;
        }
    }
    if (job->failures.count >= MOST_LISTED_FAILURES && !is_fatal)
        return;
    job->failures.count -= job->failures.count > MOST_LISTED_FAILURES; /* it was left out instead */
    Pb__Failure *failure = describe_failure(job, attempt, host, cause, &job->arena);
    failure->has_log_tail = true;
    failure->log_tail =
        field_of_slice((struct slice){ arena_copy(&job->arena, log_tail), log_tail.size });
    vec_push(&job->failures, failure);
}

static bool may_leave_out(const struct job *job, Pb__TaskKind kind)
{
    const struct phase *phase = &job->phases[kind];
    if (kind == SAMPLE) /* the map that reads the same bad input is judged in its turn */
        return job->phases[MAP].config.max_failed_percent > 0;
    return (uint64_t)(phase->left_out + 1) * 100 <=
           (uint64_t)phase->config.max_failed_percent * phase->config.tasks;
}

void give_up_task(struct job *job, struct attempt_id attempt, uint32_t host, const char *cause)
{
    struct arena arena = { 0 };
    Pb__Failure *failure = describe_failure(job, attempt, host, cause, &arena);
    if (may_leave_out(job, attempt.kind)) {
        Pb__TaskResult result = PB__TASK_RESULT__INIT;
        result.attempt = failure->id;
        Pb__JournalEntry entry = PB__JOURNAL_ENTRY__INIT;
        entry.result = &result;
        entry.node = host_at(job, host)->node;
        entry.left_out = failure;
        journal_add(job, &entry);
        task_finish(job, &entry, host);
    } else {
        task_move(job, attempt, TASK_PENDING);
        job_fail(job, "%s failed on worker %s: %s", failure->attempt, failure->worker, cause);
    }
    arena_free(&arena);
}

/* Returns on how many of the live workers the task has now failed. */
static uint32_t remember_failure(const struct job *job, struct task *task, uint32_t host)
{
    size_t at = 0;
    while (at < REMEMBERED_FAILURES - 1 && task->failed_on[at] != host)
        at++;
    memmove(task->failed_on + 1, task->failed_on, at * sizeof *task->failed_on);
    task->failed_on[0] = host;
    uint32_t tried = 0;
    for (size_t i = 0; i < REMEMBERED_FAILURES; i++) {
        const struct host *failed = host_at(job, task->failed_on[i]);
        tried += !failed->lost && !failed->small && !failed->draining;
    }
    return tried;
}

/* Returns whether that was the task's last chance. */
static bool charge(struct job *job, struct attempt_id attempt, uint32_t host, enum err_kind kind)
{
    struct task *task = task_of(job, attempt);
    bool is_repeat = false;
    for (size_t i = 0; i < REMEMBERED_FAILURES; i++)
        is_repeat |= task->failed_on[i] == host;
    bool untried_workers = remember_failure(job, task, host) < job->fit_nodes;
    if (is_workers_fault(kind))
        host_strike(job, host);
    if (task->running) /* the other attempt decides */
        return false;
    /* It came back only because the others are busy, which says nothing against them. */
    if (is_workers_fault(kind) && is_repeat && untried_workers &&
        task->excused_repeats < MOST_EXCUSED_REPEATS) {
        task->excused_repeats++;
        return false;
    }
    /* Where it failed through its own code, it has not met this worker's trouble. */
    bool may_do_better = untried_workers || (job->fit_nodes > 1 && !task->excused_failures);
    if (is_workers_fault(kind) && may_do_better && task->excused_failures < REMEMBERED_FAILURES) {
        task->excused_failures++;
        return false;
    }
    bool nobody_sees_it = (kind == ERR_NOT_FOUND || kind == ERR_DENIED) && !task->failures;
    return ++task->failures >= job->phases[attempt.kind].config.max_attempts ||
           kind == ERR_INVALID || nobody_sees_it;
}

void attempt_fail(struct job *job, struct slot *slot, enum err_kind kind, const char *cause,
                  struct slice log_tail)
{
    struct attempt_id attempt = slot->attempt.id;
    timeline_fail(job, slot, cause, log_tail);
    attempt_end(job, slot);
    news_review_host(job, slot->host);
    bool is_fatal = charge(job, attempt, slot->host, kind);
    list_failure(job, attempt, slot->host, cause, log_tail, is_fatal);
    if (is_fatal)
        give_up_task(job, attempt, slot->host, cause);
    else if (!task_of(job, attempt)->running)
        task_queue_again(job, attempt);
}
