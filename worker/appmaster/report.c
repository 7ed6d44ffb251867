/* The job's report, with what only the AppMaster's plan knows. */
#include <inttypes.h>

#include "base/clock.h"
#include "worker/appmaster/findings.h"
#include "worker/appmaster/shell.h"

char *describe_split(const Pb__Split *split, struct arena *arena)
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

/* The map that took longest, or the reducer that had most records. */
static struct task_figures worst_task(const struct job *job, Pb__TaskKind kind, struct arena *arena)
{
    bool is_map = kind == PB__TASK_KIND__MAP;
    const struct phase *phase = &job->phases[kind];
    struct task_figures worst = { .heavy_key = SLICE_EMPTY };
    for (uint32_t i = 0; i < phase->config.tasks; i++) {
        struct arena scratch = { 0 };
        struct err unused;
        struct slice packed = { phase->tasks[i].counters, phase->tasks[i].counters_size };
        const Pb__Counters *counters =
            message_unpack(&scratch, &pb__counters__descriptor, packed, &unused);
        struct task_figures task = { .task = i };
        if (counters) {
            task.ms = counter_value(counters, is_map ? COUNTER_MAP_MS : COUNTER_REDUCE_MS);
            task.records = counter_value(counters, COUNTER_REDUCE_INPUT_RECORDS);
            task.bytes = counter_value(counters, COUNTER_BYTES_READ);
        }
        if (counters && (is_map ? task.ms > worst.ms : task.records > worst.records)) {
            struct slice key = slice_of_field(counters->heavy_key);
            worst = task;
            worst.heavy_key = (struct slice){ arena_copy(arena, key), key.size };
            worst.heavy_key_records = (int64_t)counters->heavy_key_records;
        }
        arena_free(&scratch);
    }
    return worst;
}

static void add_findings(Pb__JobReport *report, const struct app_master *master,
                         struct arena *arena)
{
    struct evidence evidence = {
        .spec = master->context.spec,
        .settings = &master->context.settings,
        .plan = &master->plan,
        .slots = master->planned_slots,
        .slowest_map = worst_task(&master->job, PB__TASK_KIND__MAP, arena),
        .fullest_reducer = worst_task(&master->job, PB__TASK_KIND__REDUCE, arena),
    };
    findings_add(report, &evidence, arena);
}

Pb__JobReport *app_master_report(const struct app_master *master, bool is_last, struct arena *arena)
{
    if (!master->job.planned)
        return NULL;
    Pb__JobReport *report = message_clone(arena, &job_report(&master->job, arena)->base);
    report->has_running_ms = report->has_planned_slots = true;
    report->running_ms = now_ms() - master->started_at;
    report->planned_slots = master->planned_slots;
    report->maps->has_bytes = report->reduces->has_bytes = true;
    report->maps->bytes = master->input_bytes;
    report->reduces->bytes =
        (uint64_t)counter_value(report->counters, COUNTER_MAP_OUTPUT_MATERIALIZED_BYTES);
    name_inputs(&master->plan, report->failures, report->n_failures, arena);
    name_inputs(&master->plan, report->left_out, report->n_left_out, arena);
    if (is_last && master->job.stage == JOB_TASKS_DONE)
        add_findings(report, master, arena);
    mask_report(&master->mask, report);
    return report;
}
