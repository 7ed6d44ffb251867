/* The events that an AppMaster's core takes, but for allocations. */
#include <stdarg.h>
#include <stdio.h>

#include "worker/appmaster/core/internal.h"

/* Longer than a worker's, so that a task is not blamed for its worker's silence. */
#define CONTAINER_TIMEOUT_MS (RPC_TIMEOUT_MS + RPC_HOLD_MS)

void job_init(struct job *job, const char *id, uint32_t epoch, uint64_t own_node, uint64_t now)
{
    *job = (struct job){
        .id = id,
        .epoch = epoch,
        .own_node = own_node,
        .clock = awake_clock_start(now),
        .cluster_slots = 1,
    };
    vec_push(&job->hosts, (struct host){ .lost = true }); /* NO_HOST */
}

void job_free(struct job *job)
{
    for (struct phase *phase = job->phases; phase < job->phases + TASK_KINDS; phase++) {
        for (size_t i = 0; i < phase->config.tasks; i++)
            free(phase->tasks[i].counters);
        free(phase->tasks);
        vec_free(&phase->retries);
        vec_free(&phase->stragglers);
    }
    timeline_free(job);
    locality_free(&job->locality);
    free(job->cause);
    vec_free(&job->avoided_nodes);
    vec_free(&job->draining_nodes);
    VEC_EACH (host, &job->hosts)
        vec_free(&host->outputs);
    vec_free(&job->hosts);
    vec_free(&job->hosts_by_id);
    vec_free(&job->blacklist);
    vec_free(&job->slots);
    vec_free(&job->idle);
    vec_free(&job->replaceable);
    vec_free(&job->news.finished_maps);
    vec_free(&job->news.runs);
    vec_free(&job->lost_outputs);
    vec_free(&job->failures);
    vec_free(&job->left_out);
    vec_free(&job->actions);
    buf_free(&job->journal);
    counters_free(&job->counters);
    arena_free(&job->allocation_arena);
    arena_free(&job->arena);
}

void job_fail(struct job *job, const char *format, ...)
{
    if (job->stage > JOB_RUNNING)
        return;
    va_list args;
    va_start(args, format);
    if (vasprintf(&job->cause, format, args) < 0)
        abort();
    va_end(args);
    job->stage = JOB_FAILED;
}

void job_hand_over(struct job *job)
{
    if (job->stage == JOB_FAILED && job->has_successor)
        job->stage = JOB_HANDED_OVER;
}

void job_start(struct job *job, const struct job_config *config, struct buf *journal, uint64_t now)
{
    awake_clock_advance(&job->clock, now);
    if (job->stage != JOB_PLANNING) {
        buf_free(journal);
        return;
    }
    job->journal = *journal;
    *journal = (struct buf){ 0 };
    job->stage = JOB_RUNNING;
    job->planned = true;
    job->slow_start = config->slow_start;
    for (size_t kind = 0; kind < TASK_KINDS; kind++) {
        job->phases[kind].config = config->phases[kind];
        job->phases[kind].tasks = xcalloc(config->phases[kind].tasks, sizeof(struct task));
    }
    locality_init(job, config->places);
    journal_replay(job);
    apply_allocation(job, job->first_allocation);
    job->first_allocation = NULL;
    arena_free(&job->allocation_arena);
    place_tasks(job);
}

void job_cannot_start(struct job *job, const struct err *why, uint64_t now)
{
    awake_clock_advance(&job->clock, now);
    job_fail(job, "%s", why->text);
    if (is_workers_fault(why->kind))
        job_hand_over(job);
    place_tasks(job);
}

static bool is_running(const struct slot *slot, const Pb__AttemptId *attempt)
{
    return slot->state == SLOT_BUSY && attempt_id_equal(slot->attempt.id, attempt_id_of(attempt));
}

static void take_result(struct job *job, struct slot *slot, const Pb__TaskResult *result)
{
    const char *error = result->error ? result->error : "unknown error";
    timeline_note(slot, result->trace);
    if (result->error_kind == ERR_NONE) {
        attempt_succeed(job, slot, result);
    } else if (result->bad_output && slot_runs(slot, REDUCE)) {
        judge_fetch_failure(job, slot, attempt_id_of(result->bad_output), ERR_CORRUPT, error);
        if (slot->state == SLOT_BUSY)
            attempt_abandon(job, slot);
    } else {
        attempt_fail(job, slot, result->error_kind, error, slice_of_field(result->log_tail));
    }
}

void job_container_ready(struct job *job, const Pb__NextTask *request, bool was_held, uint64_t now)
{
    awake_clock_advance(&job->clock, now);
    struct slot *slot = find_slot(job, request->container);
    if (!slot)
        return; /* it can call before the news of its own grant has arrived */
    if (!was_held)
        slot->heard_at = job->clock.now;
    if (slot->state == SLOT_STARTING) {
        slot_move(job, slot, SLOT_IDLE);
        host_at(job, slot->host)->has_called = true;
        job->failed_starts = 0;
    } else if (request->result && is_running(slot, request->result->attempt)) {
        take_result(job, slot, request->result);
    } else {
        return;
    }
    place_tasks(job);
}

bool job_take_progress(struct job *job, const Pb__Progress *progress, uint64_t now)
{
    awake_clock_advance(&job->clock, now);
    struct slot *slot = find_slot(job, progress->container);
    if (!slot || slot->state == SLOT_STARTING || slot->state == SLOT_RELEASED)
        return false;
    if (!is_running(slot, progress->attempt))
        return true;
    timeline_note(slot, progress->trace);
    if (progress->hang) {
        attempt_fail(job, slot, ERR_USER_CODE, progress->hang->cause,
                     slice_of_field(progress->hang->log_tail));
        slot_release(job, slot);
        place_tasks(job);
        return false;
    }
    struct running_attempt *attempt = &slot->attempt;
    slot->heard_at = job->clock.now;
    job->shuffling -= slot_shuffles(slot) && progress->needs_from == UINT64_MAX;
    attempt->needs_from = max_u64(attempt->needs_from, progress->needs_from);
    if (progress->progress >= 0 && progress->progress <= 1) {
        attempt->is_advancing = attempt->has_reported && progress->progress > attempt->progress;
        attempt->has_reported = true;
        attempt->progress = progress->progress;
    }
    return true;
}

void job_take_fetch_failures(struct job *job, const Pb__GetMapOutputs *request, uint64_t now)
{
    awake_clock_advance(&job->clock, now);
    struct slot *slot = request->n_failures ? find_slot(job, request->container) : NULL;
    if (!slot || request->reduce->kind != REDUCE)
        return;
    for (size_t i = 0; i < request->n_failures && is_running(slot, request->reduce); i++) {
        const Pb__FetchFailure *failure = request->failures[i];
        judge_fetch_failure(job, slot, attempt_id_of(failure->map), failure->error_kind,
                            failure->error);
    }
    place_tasks(job);
}

/* A container that has not started may only be waiting for the job's files. Its worker goes on
 * fetching those, so nothing is lost by giving it back. */
static void expire_container(struct job *job, struct slot *slot)
{
    if (slot->state == SLOT_BUSY)
        attempt_fail(
            job, slot, ERR_NETWORK,
            "its process stopped calling the AppMaster: it is frozen, or its worker cannot "
            "reach the AppMaster's",
            SLICE_EMPTY);
    else
        host_avoid(job, slot->host);
    slot_release(job, slot);
}

static void review_slots(struct job *job)
{
    VEC_EACH (slot, &job->slots)
        if (slot->state != SLOT_RELEASED && job->clock.now - slot->heard_at > CONTAINER_TIMEOUT_MS)
            expire_container(job, slot);
    mark_stragglers(job);
    review_draining_hosts(job);
    job->ticked_at = job->clock.now;
    job->sweep_is_due = true;
}

void job_tick(struct job *job, uint64_t now)
{
    awake_clock_advance(&job->clock, now);
    if (job->clock.now - job->ticked_at >= job_pace_ms(job))
        review_slots(job);
    place_tasks(job);
}
