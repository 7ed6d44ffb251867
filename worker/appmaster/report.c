/* The job's report, with what only the AppMaster's plan knows. */
#include <inttypes.h>

#include "worker/appmaster/shell.h"

static char *describe_split(const Pb__Split *split, struct arena *arena)
{
    if (!split->n_ranges)
        return NULL;
    const Pb__FileRange *first = split->ranges[0], *last = split->ranges[split->n_ranges - 1];
    if (first == last)
        return arena_printf(arena, "%s, bytes %" PRIu64 "-%" PRIu64, first->file->path,
                            first->start, first->start + first->length);
    return arena_printf(arena, "%zu files, from byte %" PRIu64 " of %s to byte %" PRIu64 " of %s",
                        split->n_ranges, first->start, first->file->path,
                        last->start + last->length, last->file->path);
}

static void name_inputs(const struct job_plan *plan, Pb__Failure **failures, size_t count,
                        struct arena *arena)
{
    for (size_t i = 0; i < count; i++)
        if (failures[i]->id->kind == PB__TASK_KIND__MAP)
            failures[i]->input = describe_split(plan->splits[failures[i]->id->task], arena);
}

Pb__JobReport *app_master_report(const struct app_master *master, struct arena *arena)
{
    if (!master->job.planned)
        return NULL;
    Pb__JobReport *report = message_clone(arena, &job_report(&master->job, arena)->base);
    report->has_planned_slots = true;
    report->planned_slots = master->planned_slots;
    name_inputs(&master->plan, report->failures, report->n_failures, arena);
    name_inputs(&master->plan, report->left_out, report->n_left_out, arena);
    return report;
}
