/* What an AppMaster tells the master and its reducers. */
#include "worker/appmaster/core/internal.h"

#define MOST_MAPS_IN_A_REPLY 10000

Pb__MapOutputs *job_map_outputs(const struct job *job, uint64_t from, struct arena *arena)
{
    Pb__MapOutputs *reply = message_new(arena, &pb__map_outputs__descriptor);
    uint32_t *listed_as = arena_array(arena, uint32_t, job->hosts.count); /* index + 1 */
    for (reply->next = from;
         reply->next < job->finished_maps.count && reply->n_outputs < MOST_MAPS_IN_A_REPLY;
         reply->next++) {
        struct finished_map finished = job->finished_maps.items[reply->next];
        const struct task *task = &job->phases[MAP].tasks[finished.map];
        if (task->state != TASK_DONE || task->winner != finished.attempt)
            continue;
        if (!listed_as[finished.host]) {
            message_append(arena, reply, nodes, job->hosts.items[finished.host].node);
            listed_as[finished.host] = (uint32_t)reply->n_nodes;
        }
        Pb__MapOutput *output = message_new(arena, &pb__map_output__descriptor);
        output->map = finished.map;
        output->attempt = finished.attempt;
        output->node = listed_as[finished.host] - 1;
        message_append(arena, reply, outputs, output);
    }
    return reply;
}

static Pb__PhaseReport *phase_report(const struct job *job, Pb__TaskKind kind, struct arena *arena)
{
    Pb__PhaseReport *report = message_new(arena, &pb__phase_report__descriptor);
    report->tasks = job->phases[kind].count;
    report->done = job->phases[kind].done;
    double finished = report->done;
    VEC_EACH (slot, &job->slots)
        if (slot->state == SLOT_BUSY && slot->attempt.kind == kind)
            finished += slot->progress;
    report->progress = report->tasks ? (float)(finished / report->tasks) : 1;
    return report;
}

Pb__JobReport *job_report(const struct job *job, struct arena *arena)
{
    Pb__JobReport *report = message_new(arena, &pb__job_report__descriptor);
    report->maps = phase_report(job, MAP, arena);
    report->reduces = phase_report(job, REDUCE, arena);
    report->counters = counters_to_message(&job->counters, arena);
    report->failures = job->failures.items;
    report->n_failures = job->failures.count;
    return report;
}

void job_describe_demand(const struct job *job, Pb__Allocate *request, struct arena *arena)
{
    request->wanted = job->wanted;
    request->memory_mb = job->wanted_memory_mb;
    VEC_EACH (slot, &job->slots)
        if (slot->state == SLOT_RELEASED)
            message_append(arena, request, released, slot->container);
}

struct id_text *job_winners(const struct job *job, struct arena *arena, size_t *count)
{
    Pb__TaskKind kind = last_phase(job);
    const struct phase *phase = &job->phases[kind];
    struct id_text *names = arena_array(arena, struct id_text, phase->count);
    for (uint32_t i = 0; i < phase->count; i++)
        names[i] =
            attempt_name(job->config.id, (struct attempt_id){ kind, i, phase->tasks[i].winner });
    *count = phase->count;
    return names;
}
