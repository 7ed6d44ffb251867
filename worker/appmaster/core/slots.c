/* The job's containers, and the counts that spare events from going over them. */
#include "worker/appmaster/core/internal.h"

static size_t place_of(const struct job *job, uint64_t container)
{
    return vec_partition_point(&job->slots, slot, slot->container < container);
}

struct slot *find_slot(const struct job *job, uint64_t container)
{
    size_t at = place_of(job, container);
    bool is_there = at < job->slots.count && job->slots.items[at].container == container;
    return is_there ? &job->slots.items[at] : NULL;
}

static void count_slot(struct job *job, const struct slot *slot, uint32_t change)
{
    struct host *host = host_at(job, slot->host);
    job->slots_in[slot->state] += change;
    job->shuffling += slot_shuffles(slot) ? change : 0;
    host->running_maps += slot_runs(slot, MAP) ? change : 0;
    host->slots += change;
}

void slot_add(struct job *job, const Pb__Grant *grant)
{
    struct slot slot = { .container = grant->container,
                         .host = host_index(job, grant->node),
                         .cores = grant->cores,
                         .memory_mb = grant->memory_mb,
                         .heard_at = job->clock.now };
    vec_insert(&job->slots, place_of(job, slot.container), slot);
    count_slot(job, &slot, 1);
    job_ask(job, JOB_SLOT_CHANGED, slot.container);
    job->counters.values[COUNTER_CONTAINERS]++;
}

void slot_forget(struct job *job, const struct slot *slot)
{
    count_slot(job, slot, UINT32_MAX);
}

void slot_move(struct job *job, struct slot *slot, enum slot_state state)
{
    slot_forget(job, slot);
    slot->state = state;
    count_slot(job, slot, 1);
    if (state == SLOT_IDLE)
        vec_push(&job->idle, slot->container);
}

void slot_release(struct job *job, struct slot *slot)
{
    if (slot->state == SLOT_RELEASED)
        return;
    if (slot->state == SLOT_BUSY)
        attempt_abandon(job, slot);
    slot_move(job, slot, SLOT_RELEASED);
    job_ask(job, JOB_DEMAND_CHANGED, 0);
}

uint64_t job_pace_ms(const struct job *job)
{
    return pace_ms(job->slots.count + job->hosts.count);
}
