/* How attempts start and end, and what that does to their tasks. */
#include "worker/appmaster/core/internal.h"

#define MOST_LISTED_FAILURES 20

static struct task *task_of(const struct job *job, struct attempt_id attempt)
{
    return &job->phases[attempt.kind].tasks[attempt.task];
}

/* `maps_counter` is followed by its twin for reducers. */
static void count(struct job *job, Pb__TaskKind kind, enum counter_id maps_counter)
{
    if (kind != SAMPLE)
        job->counters.values[maps_counter + (kind == REDUCE)]++;
}

void attempt_start(struct job *job, struct slot *slot, Pb__TaskKind kind)
{
    struct phase *phase = &job->phases[kind];
    uint32_t index =
        phase->retries.count ? phase->retries.items[--phase->retries.count] : phase->next_fresh++;
    struct task *task = &phase->tasks[index];
    uint32_t number = (job->config.epoch - 1) * ATTEMPTS_PER_EPOCH + task->attempts++;
    task->state = TASK_RUNNING;
    phase->running++;
    slot->state = SLOT_BUSY;
    slot->attempt = (struct attempt_id){ kind, index, number };
    slot->progress = 0;
    count(job, kind, COUNTER_LAUNCHED_MAPS);
    job->counters.values[COUNTER_EARLY_REDUCES] +=
        kind == REDUCE && job->phases[MAP].done < job->phases[MAP].count;
    vec_push(&job->actions, (struct job_action){ JOB_SLOT_CHANGED, slot->container });
}

static void queue_again(struct job *job, struct attempt_id attempt)
{
    struct task *task = task_of(job, attempt);
    struct phase *phase = &job->phases[attempt.kind];
    phase->running -= task->state == TASK_RUNNING;
    phase->done -= task->state == TASK_DONE;
    task->state = TASK_PENDING;
    vec_push(&phase->retries, attempt.task);
    if (task->attempts == ATTEMPTS_PER_EPOCH)
        job_fail(job, "%s was started %d times", task_name(job->config.id, attempt).text,
                 ATTEMPTS_PER_EPOCH);
}

void attempt_abandon(struct job *job, struct slot *slot)
{
    slot->state = SLOT_IDLE;
    count(job, slot->attempt.kind, COUNTER_KILLED_MAPS);
    queue_again(job, slot->attempt);
}

static void list_failure(struct job *job, struct attempt_id attempt, const char *worker,
                         const char *cause, struct slice log_tail, bool is_fatal)
{
    VEC_EACH (failure, &job->failures) {
        if (strcmp((*failure)->cause, cause) == 0) {
            (*failure)->count++;
            return;
        }
    }
    if (job->failures.count >= MOST_LISTED_FAILURES && !is_fatal)
        return;
    struct id_text name = attempt_name(job->config.id, attempt);
    Pb__Failure failure = PB__FAILURE__INIT;
    Pb__AttemptId id = attempt_id_message(attempt);
    failure.id = &id;
    failure.attempt = name.text;
    failure.worker = (char *)worker;
    failure.cause = (char *)cause;
    failure.count = 1;
    failure.has_log_tail = true;
    failure.log_tail = field_of_slice(log_tail);
    vec_push(&job->failures, (Pb__Failure *)message_clone(&job->arena, &failure.base));
}

static void charge_failure(struct job *job, struct attempt_id attempt, uint32_t host,
                           enum err_kind kind, const char *cause, struct slice log_tail)
{
    struct task *task = task_of(job, attempt);
    const char *worker = job->hosts.items[host].node->name;
    bool is_fatal =
        ++task->failures >= job->config.max_attempts[attempt.kind] || kind == ERR_INVALID;
    count(job, attempt.kind, COUNTER_FAILED_MAPS);
    list_failure(job, attempt, worker, cause, log_tail, is_fatal);
    queue_again(job, attempt);
    if (is_fatal)
        job_fail(job, "%s failed on worker %s: %s", attempt_name(job->config.id, attempt).text,
                 worker, cause);
}

void attempt_fail(struct job *job, struct slot *slot, enum err_kind kind, const char *cause,
                  struct slice log_tail)
{
    slot->state = SLOT_IDLE;
    charge_failure(job, slot->attempt, slot->host, kind, cause, log_tail);
}

void map_output_lost(struct job *job, struct attempt_id map, const char *cause)
{
    if (map.kind != MAP || map.task >= job->phases[MAP].count || job->outcome != JOB_RUNNING)
        return;
    const struct task *task = task_of(job, map);
    if (task->state != TASK_DONE || task->winner != map.number)
        return;
    if (cause)
        charge_failure(job, map, task->host, ERR_CORRUPT, cause, SLICE_EMPTY);
    else
        queue_again(job, map);
}

/* Only a task's latest winner counts. */
static void replace_counters(struct job *job, struct task *task, const Pb__Counters *counters)
{
    struct arena arena = { 0 };
    struct err unused;
    struct slice before = { task->counters, task->counters_size };
    const Pb__Counters *earlier =
        message_unpack(&arena, &pb__counters__descriptor, before, &unused);
    if (earlier)
        counters_add_message(&job->counters, earlier, -1);
    arena_free(&arena);

    free(task->counters);
    task->counters_size = counters ? (uint32_t)pb__counters__get_packed_size(counters) : 0;
    task->counters = xmalloc(task->counters_size);
    if (counters) {
        pb__counters__pack(counters, (uint8_t *)task->counters);
        counters_add_message(&job->counters, counters, 1);
    }
}

/* All published reducers must have read the same version of each map. */
static void restart_reducers(struct job *job)
{
    VEC_EACH (slot, &job->slots)
        if (slot->state == SLOT_BUSY && slot->attempt.kind == REDUCE)
            slot_release(job, slot);
    for (uint32_t i = 0; i < job->phases[REDUCE].count; i++)
        if (job->phases[REDUCE].tasks[i].state == TASK_DONE)
            queue_again(job, (struct attempt_id){ REDUCE, i, 0 });
}

void attempt_succeed(struct job *job, struct slot *slot, const Pb__TaskResult *result)
{
    struct attempt_id attempt = slot->attempt;
    struct task *task = task_of(job, attempt);
    if (attempt.kind == MAP && task->counters && task->digest != result->digest)
        restart_reducers(job);
    slot->state = SLOT_IDLE;
    job->phases[attempt.kind].running--;
    job->phases[attempt.kind].done++;
    task->state = TASK_DONE;
    task->winner = attempt.number;
    task->host = slot->host;
    task->digest = result->digest;
    task->fetch_failures = 0;
    replace_counters(job, task, result->counters);

    if (attempt.kind == SAMPLE) {
        const Pb__TaskResult *kept = message_clone(&job->arena, &result->base);
        job->boundaries = kept->boundaries;
        job->n_boundaries = kept->n_boundaries;
    } else if (attempt.kind == MAP && last_phase(job) == REDUCE) {
        vec_push(&job->finished_maps,
                 (struct finished_map){ attempt.task, attempt.number, slot->host });
        vec_push(&job->actions, (struct job_action){ .kind = JOB_MAP_FINISHED });
    }
}
