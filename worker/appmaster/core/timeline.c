/* Each attempt as people see it, kept from its end until the master has it. */
#include "worker/appmaster/core/internal.h"

void timeline_note(struct slot *slot, const Pb__Trace *trace)
{
    if (!trace)
        return;
    slot->attempt.trace.size = 0;
    message_pack(&trace->base, &slot->attempt.trace);
}

static Pb__Attempt *describe(const struct job *job, const struct slot *slot, struct arena *arena)
{
    const struct running_attempt *running = &slot->attempt;
    struct err malformed;
    Pb__Attempt *attempt = message_new(arena, &pb__attempt__descriptor);
    attempt->id = arena_array(arena, Pb__AttemptId, 1);
    *attempt->id = attempt_id_message(running->id);
    attempt->worker = host_at(job, slot->host)->node->name;
    attempt->start_ms = running->real_start;
    attempt->end_ms = job->clock.real;
    attempt->progress = running->progress;
    attempt->trace =
        message_unpack(arena, &pb__trace__descriptor, buf_slice(&running->trace), &malformed);
    return attempt;
}

static void keep(struct job *job, struct slot *slot, const Pb__Attempt *attempt)
{
    size_t size = pb__attempt__get_packed_size(attempt);
    struct ended_attempt ended = { xmalloc(size), (uint32_t)size, slot->host };
    pb__attempt__pack(attempt, (uint8_t *)ended.packed);
    vec_push(&job->ended, ended);
    buf_free(&slot->attempt.trace);
}

void timeline_succeed(struct job *job, struct slot *slot, const Pb__Counters *counters)
{
    struct arena arena = { 0 };
    bool is_reducer = slot_runs(slot, REDUCE);
    Pb__Attempt *attempt = describe(job, slot, &arena);
    attempt->state = PB__ATTEMPT__STATE__SUCCEEDED;
    attempt->progress = 1;
    attempt->has_bytes = attempt->has_records = !slot_runs(slot, SAMPLE);
    attempt->bytes = (uint64_t)counter_value(counters, is_reducer ? COUNTER_REDUCE_SHUFFLE_BYTES
                                                                  : COUNTER_BYTES_READ);
    attempt->records = (uint64_t)counter_value(counters, is_reducer ? COUNTER_REDUCE_INPUT_RECORDS
                                                                    : COUNTER_MAP_INPUT_RECORDS);
    if (counters && counters->heavy_key_records) {
        attempt->has_heavy_key = attempt->has_heavy_key_records = true;
        attempt->heavy_key = counters->heavy_key;
        attempt->heavy_key_records = counters->heavy_key_records;
    }
    keep(job, slot, attempt);
    arena_free(&arena);
}

void timeline_fail(struct job *job, struct slot *slot, const char *cause, struct slice log_tail)
{
    struct arena arena = { 0 };
    Pb__Attempt *attempt = describe(job, slot, &arena);
    attempt->state = PB__ATTEMPT__STATE__FAILED;
    attempt->cause = (char *)cause;
    attempt->has_log_tail = log_tail.size > 0;
    attempt->log_tail = field_of_slice(log_tail);
    keep(job, slot, attempt);
    arena_free(&arena);
}

void timeline_abandon(struct job *job, struct slot *slot)
{
    struct arena arena = { 0 };
    Pb__Attempt *attempt = describe(job, slot, &arena);
    attempt->state = PB__ATTEMPT__STATE__KILLED;
    attempt->cause = task_of(job, slot->attempt.id)->state == TASK_DONE
                         ? "another attempt finished first"
                     : job->stage == JOB_TASKS_DONE  ? "the job no longer needed it"
                     : job->stage == JOB_FAILED      ? "the job failed"
                     : job->stage == JOB_STOPPED     ? "the job was stopped"
                     : job->stage == JOB_HANDED_OVER ? "its AppMaster handed the job over"
                                                     : NULL;
    keep(job, slot, attempt);
    arena_free(&arena);
}

Pb__Attempts *job_attempts(const struct job *job, size_t from, struct arena *arena)
{
    Pb__Attempts *news = message_new(arena, &pb__attempts__descriptor);
    news->epoch = job->epoch;
    news->first = job->ended_and_saved + from;
    for (size_t i = from; i < min_u64(job->ended.count, from + ATTEMPTS_IN_A_BATCH); i++) {
        const struct ended_attempt *ended = &job->ended.items[i];
        struct err unused;
        Pb__Attempt *attempt = message_unpack(
            arena, &pb__attempt__descriptor, (struct slice){ ended->packed, ended->size }, &unused);
        if (!attempt)
            abort();
        /* A worker is known to be lost only after its attempts have ended. */
        if (attempt->state == PB__ATTEMPT__STATE__KILLED && !attempt->cause)
            attempt->cause = arena_strdup(
                arena, host_at(job, ended->host)->lost
                           ? "its worker was lost"
                           : "its container was needed for other work, or its input was lost");
        message_append(arena, news, ended, attempt);
    }
    for (size_t i = 0; i < job->slots.count && news->n_running < ATTEMPTS_IN_A_BATCH; i++)
        if (job->slots.items[i].state == SLOT_BUSY)
            message_append(arena, news, running, describe(job, &job->slots.items[i], arena));
    return news;
}

void job_forget_attempts(struct job *job, size_t count)
{
    for (size_t i = 0; i < count; i++)
        free(job->ended.items[i].packed);
    if (count)
        vec_remove(&job->ended, 0, count);
    job->ended_and_saved += count;
}

void timeline_free(struct job *job)
{
    job_forget_attempts(job, job->ended.count);
    vec_free(&job->ended);
    VEC_EACH (slot, &job->slots)
        buf_free(&slot->attempt.trace);
}
