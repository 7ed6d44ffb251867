/* What an AppMaster tells its containers, and the job's clients. */
#include "worker/appmaster/core/internal.h"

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
