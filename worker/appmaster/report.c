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

Pb__JobReport *app_master_report(const struct app_master *master, struct arena *arena)
{
    Pb__JobReport *report = message_clone(arena, &job_report(&master->job, arena)->base);
    report->has_planned_slots = true;
    report->planned_slots = master->planned_slots;
    for (size_t i = 0; i < report->n_failures; i++) {
        Pb__Failure *failure = report->failures[i];
        if (failure->id->kind == PB__TASK_KIND__MAP)
            failure->input = describe_split(master->plan.splits[failure->id->task], arena);
    }
    return report;
}
