/* Which task goes to which container, and how many containers the job should have. */
#include <math.h>

#include "worker/appmaster/core/internal.h"

/* How long a map that must run again waits for a new container before it takes a reducer's. */
#define PREEMPT_AFTER_MS 250

void slot_release(struct job *job, struct slot *slot)
{
    if (slot->state == SLOT_RELEASED)
        return;
    if (slot->state == SLOT_BUSY)
        attempt_abandon(job, slot);
    slot->state = SLOT_RELEASED;
    vec_push(&job->actions, (struct job_action){ .kind = JOB_DEMAND_CHANGED });
}

static uint32_t startable_reducers(const struct job *job)
{
    const struct phase *maps = &job->phases[MAP];
    bool enough_maps = maps->done >= ceil(job->config.slow_start * maps->count);
    return enough_maps ? phase_pending(&job->phases[REDUCE]) : 0;
}

static bool choose_kind(const struct job *job, Pb__TaskKind *kind)
{
    const struct phase *sample = &job->phases[SAMPLE];
    *kind = sample->done < sample->count ? SAMPLE : phase_pending(&job->phases[MAP]) ? MAP : REDUCE;
    return *kind == REDUCE ? startable_reducers(job) : phase_pending(&job->phases[*kind]);
}

/* Reducers that hold every container would wait for ever for a map that has none. */
static void preempt_for_maps(struct job *job)
{
    struct slot *victim = NULL;
    bool starved = phase_pending(&job->phases[MAP]) && !job->phases[MAP].running;
    VEC_EACH (slot, &job->slots) {
        starved &= slot->state == SLOT_BUSY;
        if (slot->attempt.kind == REDUCE && (!victim || slot->progress < victim->progress))
            victim = slot;
    }
    if (!starved || !victim)
        job->maps_starved_since = job->now;
    else if (job->now - job->maps_starved_since >= PREEMPT_AFTER_MS)
        slot_release(job, victim);
}

static void update_demand(struct job *job)
{
    uint32_t busy = 0, held = 0, maps = phase_pending(&job->phases[MAP]);
    VEC_EACH (slot, &job->slots) {
        busy += slot->state == SLOT_BUSY;
        held += slot->state != SLOT_RELEASED;
    }
    /* Containers for maps start while the sample is taken, and its container runs one of them.
     * Asking for no more than the cluster has keeps the number steady. */
    uint64_t useful = (uint64_t)busy - job->phases[SAMPLE].running + maps + startable_reducers(job);
    uint32_t wanted = job->outcome == JOB_RUNNING ? min_u64(useful, job->cluster_slots) : 0;
    VEC_EACH (slot, &job->slots) {
        bool unused = slot->state == SLOT_STARTING || slot->state == SLOT_IDLE;
        if (job->outcome != JOB_RUNNING || (unused && held > wanted)) {
            held -= slot->state != SLOT_RELEASED;
            slot_release(job, slot);
        }
    }
    uint32_t memory_mb = job->config.memory_mb[maps ? MAP : REDUCE];
    if (wanted != job->wanted || memory_mb != job->wanted_memory_mb)
        vec_push(&job->actions, (struct job_action){ .kind = JOB_DEMAND_CHANGED });
    job->wanted = wanted;
    job->wanted_memory_mb = memory_mb;
}

void place_tasks(struct job *job)
{
    const struct phase *last = &job->phases[last_phase(job)];
    if (job->outcome == JOB_RUNNING && last->done == last->count)
        job->outcome = JOB_TASKS_DONE;
    Pb__TaskKind kind;
    VEC_EACH (slot, &job->slots) {
        if (slot->state != SLOT_IDLE || job->outcome != JOB_RUNNING || !choose_kind(job, &kind))
            continue;
        if (slot->memory_mb >= job->config.memory_mb[kind])
            attempt_start(job, slot, kind);
        else
            slot_release(job, slot);
    }
    preempt_for_maps(job);
    update_demand(job);
}
