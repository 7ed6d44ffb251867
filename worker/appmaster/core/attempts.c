/* How attempts start, succeed and are abandoned. */
#include "worker/appmaster/core/internal.h"

void attempt_start(struct job *job, struct slot *slot, Pb__TaskKind kind, uint32_t index)
{
    struct task *task = &job->phases[kind].tasks[index];
    struct attempt_id id = { kind, index,
                             (job->epoch - 1) * ATTEMPTS_PER_EPOCH + task->attempts++ };
    if (task->running++) {
        task->backed_up = true;
        count_task(job, kind, COUNTER_SPECULATIVE_MAPS);
    } else {
        task_move(job, id, TASK_RUNNING);
    }
    slot->has_worked = true;
    slot->attempt = (struct running_attempt){ .id = id,
                                              .started_at = job->clock.now,
                                              .real_start = job->clock.real };
    slot_move(job, slot, SLOT_BUSY);
    count_task(job, kind, COUNTER_LAUNCHED_MAPS);
    job->counters.values[COUNTER_DATA_LOCAL_MAPS] +=
        kind == MAP && map_is_local(job, index, slot->host);
    if (kind == REDUCE) {
        job->counters.values[COUNTER_EARLY_REDUCES] += !phase_is_done(&job->phases[MAP]);
        redo_lost_outputs(job);
        for (uint32_t i = 0; job->phases[REDUCE].running == 1 && i < job->hosts.count; i++)
            news_review_host(job, i);
    }
    job_ask(job, JOB_SLOT_CHANGED, slot->container);
}

void attempt_back_up(struct job *job, struct slot *slot, struct slot *straggler)
{
    unmark_straggler(job, straggler);
    attempt_start(job, slot, straggler->attempt.id.kind, straggler->attempt.id.task);
    slot->attempt.twin = straggler->container;
    straggler->attempt.twin = slot->container;
}

void attempt_end(struct job *job, struct slot *slot)
{
    unmark_straggler(job, slot);
    slot_move(job, slot, SLOT_IDLE);
    task_of(job, slot->attempt.id)->running--;
}

void attempt_abandon(struct job *job, struct slot *slot)
{
    struct attempt_id id = slot->attempt.id;
    const struct task *task = task_of(job, id);
    timeline_abandon(job, slot);
    attempt_end(job, slot);
    news_review_host(job, slot->host);
    count_task(job, id.kind, COUNTER_KILLED_MAPS);
    if (!task->running && task->state == TASK_RUNNING)
        task_queue_again(job, id);
}

static void stop_loser(struct job *job, struct slot *loser, struct attempt_id winner)
{
    if (loser->attempt.id.number < winner.number) /* overtaken, so its worker is slow */
        host_avoid(job, loser->host);
    slot_release(job, loser);
}

void attempt_succeed(struct job *job, struct slot *slot, const Pb__TaskResult *result)
{
    struct attempt_id id = slot->attempt.id;
    struct task *task = task_of(job, id);
    note_duration(job, slot);
    timeline_succeed(job, slot, result->counters);
    attempt_end(job, slot);
    /* A task that can succeed tells against the workers on which it did not. */
    for (size_t i = 0; i < REMEMBERED_FAILURES; i++) {
        if (task->failed_on[i] != NO_HOST && task->failed_on[i] != slot->host)
            host_strike(job, task->failed_on[i]);
        task->failed_on[i] = NO_HOST;
    }
    Pb__JournalEntry entry = PB__JOURNAL_ENTRY__INIT;
    Pb__TaskResult untraced = *result;
    untraced.trace = NULL;
    entry.result = &untraced;
    entry.node = host_at(job, slot->host)->node;
    journal_add(job, &entry);
    task_finish(job, &entry, slot->host);
    if (task->running)
        stop_loser(job, find_slot(job, slot->attempt.twin), id);
}
