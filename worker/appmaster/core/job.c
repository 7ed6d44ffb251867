/* The events that an AppMaster's core takes. */
#include <stdarg.h>
#include <stdio.h>

#include "worker/appmaster/core/internal.h"

#define FETCH_FAILURES_TO_RERUN 3
#define MOST_IDLE_EXITS 8

void job_init(struct job *job, const struct job_config *config)
{
    *job = (struct job){ .config = *config, .cluster_slots = 1 };
    for (size_t kind = 0; kind < TASK_KINDS; kind++) {
        job->phases[kind].count = config->tasks[kind];
        job->phases[kind].tasks = xcalloc(config->tasks[kind], sizeof(struct task));
    }
}

void job_free(struct job *job)
{
    for (struct phase *phase = job->phases; phase < job->phases + TASK_KINDS; phase++) {
        for (size_t i = 0; i < phase->count; i++)
            free(phase->tasks[i].counters);
        free(phase->tasks);
        vec_free(&phase->retries);
    }
    free(job->cause);
    vec_free(&job->hosts);
    vec_free(&job->slots);
    vec_free(&job->finished_maps);
    vec_free(&job->failures);
    vec_free(&job->actions);
    counters_free(&job->counters);
    arena_free(&job->arena);
}

void job_fail(struct job *job, const char *format, ...)
{
    if (job->outcome != JOB_RUNNING)
        return;
    va_list args;
    va_start(args, format);
    if (vasprintf(&job->cause, format, args) < 0)
        abort();
    va_end(args);
    job->outcome = JOB_FAILED;
}

void job_stop(struct job *job)
{
    if (job->outcome == JOB_RUNNING)
        job->outcome = JOB_STOPPED;
    place_tasks(job);
}

struct slot *job_find_slot(const struct job *job, uint64_t container)
{
    VEC_EACH (slot, &job->slots)
        if (slot->container == container)
            return slot;
    return NULL;
}

static uint32_t host_index(struct job *job, const Pb__Node *node)
{
    VEC_EACH (host, &job->hosts)
        if (host->node->id == node->id && !host->lost)
            return (uint32_t)(host - job->hosts.items);
    vec_push(&job->hosts, (struct host){ message_clone(&job->arena, &node->base), false });
    return (uint32_t)job->hosts.count - 1;
}

static int compare_ids(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

static void lose_host(struct job *job, uint32_t host)
{
    job->hosts.items[host].lost = true;
    const struct phase *maps = &job->phases[MAP];
    for (uint32_t i = 0; last_phase(job) == REDUCE && i < maps->count; i++)
        if (maps->tasks[i].host == host)
            map_output_lost(job, (struct attempt_id){ MAP, i, maps->tasks[i].winner }, NULL);
}

static bool is_granted(const Pb__Allocation *allocation, uint64_t container)
{
    for (size_t i = 0; i < allocation->n_grants; i++)
        if (allocation->grants[i]->container == container)
            return true;
    return false;
}

static void on_container_gone(struct job *job, struct slot *slot, const Pb__Allocation *allocation)
{
    const Pb__ContainerExit *exit = NULL;
    for (size_t i = 0; i < allocation->n_exits; i++)
        if (allocation->exits[i]->id == slot->container)
            exit = allocation->exits[i];
    struct slice log = exit ? slice_of_field(exit->log_tail) : SLICE_EMPTY;
    if (slot->state == SLOT_BUSY && exit)
        attempt_fail(job, slot, ERR_USER_CODE, exit->cause, log);
    else if (slot->state == SLOT_BUSY)
        attempt_abandon(job, slot);
    else if (slot->state == SLOT_STARTING && exit && ++job->idle_exits == MOST_IDLE_EXITS)
        job_fail(job, "containers keep failing to start, last on %s: %s\n%.*s",
                 job->hosts.items[slot->host].node->name, exit->cause, (int)log.size, log.data);
}

void job_take_allocation(struct job *job, const Pb__Allocation *allocation, uint64_t now)
{
    job->now = now;
    job->cluster_slots = (uint32_t)max_u64(allocation->cluster_slots, 1);
    for (size_t i = job->slots.count; i-- > 0;) {
        if (!is_granted(allocation, job->slots.items[i].container)) {
            on_container_gone(job, &job->slots.items[i], allocation);
            vec_remove(&job->slots, i, 1);
        }
    }
    VEC_EACH (host, &job->hosts)
        if (!host->lost && !(allocation->n_live_nodes &&
                             bsearch(&host->node->id, allocation->live_nodes,
                                     allocation->n_live_nodes, sizeof(uint64_t), compare_ids)))
            lose_host(job, (uint32_t)(host - job->hosts.items));
    for (size_t i = 0; i < allocation->n_grants; i++) {
        const Pb__Grant *grant = allocation->grants[i];
        if (job_find_slot(job, grant->container))
            continue;
        struct slot slot = { .container = grant->container,
                             .host = host_index(job, grant->node),
                             .memory_mb = grant->memory_mb };
        vec_push(&job->slots, slot);
        vec_push(&job->actions, (struct job_action){ JOB_SLOT_CHANGED, grant->container });
        job->counters.values[COUNTER_CONTAINERS]++;
    }
    place_tasks(job);
}

static bool is_running(const struct slot *slot, const Pb__AttemptId *attempt)
{
    return slot && slot->state == SLOT_BUSY &&
           attempt_id_equal(slot->attempt, attempt_id_of(attempt));
}

static void take_result(struct job *job, struct slot *slot, const Pb__TaskResult *result)
{
    const char *error = result->error ? result->error : "unknown error";
    if (result->error_kind == ERR_NONE) {
        attempt_succeed(job, slot, result);
    } else if (result->bad_output) {
        attempt_abandon(job, slot);
        map_output_lost(job, attempt_id_of(result->bad_output), error);
    } else {
        attempt_fail(job, slot, result->error_kind, error, slice_of_field(result->log_tail));
    }
}

void job_container_ready(struct job *job, const Pb__NextTask *request, uint64_t now)
{
    job->now = now;
    struct slot *slot = job_find_slot(job, request->container);
    if (slot && slot->state == SLOT_STARTING)
        slot->state = SLOT_IDLE;
    else if (slot && request->result && is_running(slot, request->result->attempt))
        take_result(job, slot, request->result);
    place_tasks(job);
}

void job_take_progress(struct job *job, const Pb__Progress *progress, uint64_t now)
{
    job->now = now;
    struct slot *slot = job_find_slot(job, progress->container);
    if (is_running(slot, progress->attempt) && progress->progress >= 0 && progress->progress <= 1)
        slot->progress = progress->progress;
}

void job_take_fetch_failures(struct job *job, const Pb__GetMapOutputs *request, uint64_t now)
{
    job->now = now;
    struct phase *maps = &job->phases[MAP];
    for (size_t i = 0; i < request->n_failures; i++) {
        const Pb__FetchFailure *failure = request->failures[i];
        struct attempt_id map = attempt_id_of(failure->map);
        if (map.task >= maps->count || maps->tasks[map.task].winner != map.number)
            continue;
        /* A network may recover; a missing or damaged file will not. */
        if (failure->error_kind != ERR_NETWORK ||
            ++maps->tasks[map.task].fetch_failures >= FETCH_FAILURES_TO_RERUN)
            map_output_lost(job, map, failure->error);
    }
    place_tasks(job);
}

void job_tick(struct job *job, uint64_t now)
{
    job->now = now;
    place_tasks(job);
}
