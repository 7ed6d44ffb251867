/* A task's states, and what it means for the others that one is done. */
#include "worker/appmaster/core/internal.h"

#define MOST_LISTED_LEFT_OUT 1000

void task_move(struct job *job, struct attempt_id of, enum task_state state)
{
    struct phase *phase = &job->phases[of.kind];
    struct task *task = task_of(job, of);
    if (of.kind == MAP && task->state == TASK_DONE)
        news_withdraw(job, task);
    phase->running += (state == TASK_RUNNING) - (task->state == TASK_RUNNING);
    phase->done += (state == TASK_DONE) - (task->state == TASK_DONE);
    task->output_lost = task->backed_up = false;
    task->state = state;
}

void task_queue_again(struct job *job, struct attempt_id of)
{
    task_move(job, of, TASK_PENDING);
    vec_push(&job->phases[of.kind].retries, of.task);
    if (of.kind == REDUCE)
        redo_lost_outputs(job);
    if (task_of(job, of)->attempts >= ATTEMPTS_PER_EPOCH - 1) /* a backup takes a number too */
        job_fail(job, "%s was started %u times", task_name(job->id, of).text,
                 task_of(job, of)->attempts);
}

/* Only a task's latest winner counts. */
static void replace_counters(struct job *job, struct task *task, const Pb__Counters *counters)
{
    if (task->counters_size) {
        struct arena arena = { 0 };
        struct err unused;
        struct slice before = { task->counters, task->counters_size };
        const Pb__Counters *earlier =
            message_unpack(&arena, &pb__counters__descriptor, before, &unused);
        if (earlier)
            counters_add_message(&job->counters, earlier, -1);
        arena_free(&arena);
    }
    free(task->counters);
    task->counters_size = counters ? (uint32_t)pb__counters__get_packed_size(counters) : 0;
    task->counters = xmalloc(task->counters_size);
    if (counters) {
        pb__counters__pack(counters, (uint8_t *)task->counters);
        counters_add_message(&job->counters, counters, 1);
    }
    if (job->counters.named.count > COUNTERS_MAX_NAMED_IN_JOB) {
        job->counters.named.count = 0; /* or the report of this would be too large to send */
        job_fail(job, "a job is limited to %d counters; emit such figures as records instead",
                 COUNTERS_MAX_NAMED_IN_JOB);
    }
}

/* All published reducers must have read the same version of each map. */
static void restart_reducers(struct job *job)
{
    const struct phase *reducers = &job->phases[REDUCE];
    VEC_EACH (slot, &job->slots)
        if (slot_runs(slot, REDUCE))
            slot_release(job, slot);
    for (uint32_t i = 0; i < reducers->config.tasks; i++)
        if (reducers->tasks[i].state == TASK_DONE && !reducers->tasks[i].left_out)
            task_queue_again(job, (struct attempt_id){ REDUCE, i, 0 });
}

/* With no sample, all keys go to the last reducer: slow, but sorted. */
static void keep_boundaries(struct job *job, const Pb__TaskResult *result, bool left_out)
{
    const Pb__TaskResult *kept = message_clone(&job->arena, &result->base);
    job->n_boundaries = left_out ? job->phases[REDUCE].config.tasks - 1 : kept->n_boundaries;
    job->boundaries = left_out ? arena_array(&job->arena, ProtobufCBinaryData, job->n_boundaries)
                               : kept->boundaries;
}

void task_finish(struct job *job, const Pb__JournalEntry *entry, uint32_t host)
{
    const Pb__TaskResult *result = entry->result;
    struct attempt_id attempt = attempt_id_of(result->attempt);
    struct phase *phase = &job->phases[attempt.kind];
    struct task *task = task_of(job, attempt);
    bool differs = task->counters && (task->digest != result->digest || entry->left_out);
    task_move(job, attempt, TASK_DONE);
    phase->done_at = job->clock.now;
    task->winner = attempt.number;
    task->digest = result->digest;
    task->left_out = entry->left_out != NULL;
    task->host = task->left_out ? NO_HOST : host;
    replace_counters(job, task, result->counters);

    if (attempt.kind == SAMPLE) {
        keep_boundaries(job, result, task->left_out);
        return;
    }
    if (task->left_out) {
        phase->left_out++;
        count_task(job, attempt.kind, COUNTER_LEFT_OUT_MAPS);
        if (job->left_out.count < MOST_LISTED_LEFT_OUT)
            vec_push(&job->left_out,
                     (Pb__Failure *)message_clone(&job->arena, &entry->left_out->base));
    }
    if (attempt.kind == MAP && last_phase(job) == REDUCE) {
        news_add_output(job, result, task->host);
        if (differs && phase_pending(&job->phases[REDUCE]) < job->phases[REDUCE].config.tasks)
            restart_reducers(job);
    }
}
