/* What an AppMaster tells its containers, and the job's clients. */
#include "worker/appmaster/core/internal.h"

#define MOST_MAPS_IN_A_REPLY 10000

Pb__Assignment *job_assignment(const struct job *job, const Pb__NextTask *request,
                               struct arena *arena)
{
    Pb__Assignment *assignment = message_new(arena, &pb__assignment__descriptor);
    const struct slot *slot = find_slot(job, request->container);
    if (!slot || slot->state != SLOT_BUSY)
        return assignment;
    assignment->attempt = arena_array(arena, Pb__AttemptId, 1);
    *assignment->attempt = attempt_id_message(slot->attempt.id);
    assignment->maps = job->phases[MAP].config.tasks;
    assignment->reduces = job->phases[REDUCE].config.tasks;
    assignment->boundaries = job->boundaries;
    assignment->n_boundaries = request->has_boundaries ? 0 : job->n_boundaries;
    return assignment;
}

Pb__MapOutputs *job_map_outputs(const struct job *job, uint64_t from, struct arena *arena)
{
    Pb__MapOutputs *reply = message_new(arena, &pb__map_outputs__descriptor);
    uint32_t *listed_as = arena_array(arena, uint32_t, job->hosts.count); /* index + 1 */
    for (reply->next = from;
         reply->next < job->finished_maps.count && reply->n_outputs < MOST_MAPS_IN_A_REPLY;
         reply->next++) {
        uint32_t map = job->finished_maps.items[reply->next];
        const struct task *task = &job->phases[MAP].tasks[map];
        if (task->state != TASK_DONE || task->position != reply->next)
            continue;
        if (!task->left_out && !listed_as[task->host]) {
            message_append(arena, reply, nodes, host_at(job, task->host)->node);
            listed_as[task->host] = (uint32_t)reply->n_nodes;
        }
        Pb__MapOutput *output = message_new(arena, &pb__map_output__descriptor);
        output->map = map;
        output->attempt = task->winner;
        output->has_node = !task->left_out;
        output->node = listed_as[task->host] - 1;
        output->position = reply->next;
        message_append(arena, reply, outputs, output);
    }
    return reply;
}

static Pb__PhaseReport *phase_report(const struct job *job, Pb__TaskKind kind, struct arena *arena)
{
    Pb__PhaseReport *report = message_new(arena, &pb__phase_report__descriptor);
    report->tasks = job->phases[kind].config.tasks;
    /* A map may be running again for a reducer that has finished after all. */
    report->done = job->stage == JOB_TASKS_DONE ? report->tasks : job->phases[kind].done;
    double finished = report->done;
    VEC_EACH (slot, &job->slots)
        if (slot_runs(slot, kind))
            finished += (double)slot->attempt.progress / task_of(job, slot->attempt.id)->running;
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
    report->left_out = job->left_out.items;
    report->n_left_out = job->left_out.count;
    return report;
}
