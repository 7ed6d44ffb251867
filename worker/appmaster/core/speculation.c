/* Which attempts deserve a backup. Many tasks report no useful progress, so an attempt is measured
 * against the time that its finished siblings took. */
#include "worker/appmaster/core/internal.h"

#define LEAST_LAG_MS 500

/* A reducer cannot be blamed for the time it waited for maps. */
static uint64_t time_taken(const struct job *job, const struct slot *slot)
{
    uint64_t free_from = slot_runs(slot, REDUCE) ? job->phases[MAP].done_at : 0;
    return job->clock.now - max_u64(slot->attempt.started_at, free_from);
}

void note_duration(struct job *job, const struct slot *slot)
{
    struct phase *phase = &job->phases[slot->attempt.id.kind];
    phase->durations[phase->durations_noted++ % REMEMBERED_DURATIONS] = time_taken(job, slot);
}

static uint64_t median_duration(const struct phase *phase)
{
    size_t count = min_u64(phase->durations_noted, REMEMBERED_DURATIONS);
    uint64_t median = UINT64_MAX;
    for (size_t i = 0; i < count; i++) {
        size_t no_longer = 0;
        for (size_t j = 0; j < count; j++)
            no_longer += phase->durations[j] <= phase->durations[i];
        if (2 * no_longer >= count)
            median = min_u64(median, phase->durations[i]);
    }
    return median;
}

static bool lags(const struct job *job, const struct slot *slot, uint64_t typical)
{
    const struct running_attempt *attempt = &slot->attempt;
    uint64_t taken = time_taken(job, slot);
    bool ends_sooner = attempt->is_advancing && (double)taken * (1 - attempt->progress) <
                                                    (double)typical * attempt->progress;
    return taken > max_u64(typical + typical / 2, LEAST_LAG_MS) && !ends_sooner;
}

void mark_stragglers(struct job *job)
{
    for (Pb__TaskKind kind = MAP; kind <= REDUCE; kind++) {
        struct phase *phase = &job->phases[kind];
        if (!phase->config.speculative || !phase->durations_noted || !phase->running)
            continue;
        uint64_t typical = median_duration(phase);
        phase->stragglers.count = 0;
        VEC_EACH (slot, &job->slots) {
            if (!slot_runs(slot, kind))
                continue;
            slot->attempt.straggler = 0;
            if (lags(job, slot, typical) && !task_of(job, slot->attempt.id)->backed_up) {
                vec_push(&phase->stragglers, slot->container);
                slot->attempt.straggler = (uint32_t)phase->stragglers.count;
            }
        }
    }
}

void unmark_straggler(struct job *job, struct slot *slot)
{
    if (!slot->attempt.straggler)
        return;
    id_list *stragglers = &job->phases[slot->attempt.id.kind].stragglers;
    uint64_t last = stragglers->items[--stragglers->count];
    stragglers->items[slot->attempt.straggler - 1] = last;
    find_slot(job, last)->attempt.straggler = slot->attempt.straggler;
    slot->attempt.straggler = 0;
}

static bool is_time_for_backups(const struct job *job, Pb__TaskKind kind)
{
    return kind == MAP || phase_is_done(&job->phases[MAP]);
}

static bool has_somewhere_else(const struct job *job, const struct slot *slot)
{
    return job->open_nodes > host_is_open(host_at(job, slot->host));
}

uint32_t backups_wanted(const struct job *job, Pb__TaskKind kind)
{
    const id_list *stragglers = &job->phases[kind].stragglers;
    if (!is_time_for_backups(job, kind))
        return 0;
    if (job->open_nodes > 1)
        return (uint32_t)stragglers->count;
    uint32_t count = 0;
    VEC_EACH (container, stragglers)
        count += has_somewhere_else(job, find_slot(job, *container));
    return count;
}

struct slot *find_straggler(const struct job *job, Pb__TaskKind kind, uint32_t other_than)
{
    if (!is_time_for_backups(job, kind))
        return NULL;
    VEC_EACH (container, &job->phases[kind].stragglers) {
        struct slot *slot = find_slot(job, *container);
        if (has_somewhere_else(job, slot) &&
            (other_than == NO_HOST ||
             host_at(job, slot->host)->node->id != host_at(job, other_than)->node->id))
            return slot;
    }
    return NULL;
}
