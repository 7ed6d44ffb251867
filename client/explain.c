#include "client/explain.h"

#include "base/counters.h"
#include "base/job_status.h"
#include "client/report.h"

#define COSTLY_MS 1000
#define COSTLY_SHARE 0.2

struct phase_time {
    const char *name;
    int64_t ms;
};

struct phase_times {
    struct phase_time phases[5];
    int64_t total_ms;
};

/* Summed over finished tasks. A spill in the background overlaps the map, and counts only for as
 * long as the map waited for it. */
static struct phase_times phase_times_of(const Pb__JobRecord *record)
{
    const Pb__Counters *counters = record->report ? record->report->counters : NULL;
    int64_t map = counter_value(counters, COUNTER_MAP_MS),
            reduce = counter_value(counters, COUNTER_REDUCE_MS);
    int64_t spill = counter_value(counters, COUNTER_SPILL_MS),
            merge = counter_value(counters, COUNTER_MAP_MERGE_MS);
    int64_t copy = counter_value(counters, COUNTER_COPY_MS);
    return (struct phase_times){ { { "read and map", map - spill - merge },
                                   { "sort and spill", spill },
                                   { "merge spills", merge },
                                   { "wait for maps and copy", copy },
                                   { "merge, reduce and write", reduce - copy } },
                                 map + reduce };
}

void explain_print(const Pb__JobRecord *record)
{
    struct phase_times times = phase_times_of(record);
    struct table table = { .columns = 3 };
    table_add(&table, "PHASE");
    table_add(&table, "TASK TIME");
    table_add(&table, "SHARE");
    for (size_t i = 0; i < COUNT_OF(times.phases); i++) {
        double ms = (double)times.phases[i].ms;
        table_add(&table, "%s", times.phases[i].name);
        table_add(&table, "%7.2f s", ms / 1000);
        table_add(&table, "%4.0f%%", times.total_ms ? 100 * ms / (double)times.total_ms : 0);
    }
    table_print(&table);

    size_t count = record->report ? record->report->n_findings : 0;
    struct buf text = { 0 };
    if (!count)
        buf_printf(&text, "\n%s\n",
                   record->state == PB__JOB_STATE__SUCCEEDED
                       ? "No tuning problem was found."
                       : "Tuning problems are looked for once all of a job's tasks are done.");
    for (size_t i = 0; i < count; i++) {
        const Pb__Finding *finding = record->report->findings[i];
        buf_printf(&text, "\n%s, which cost about %.1f s\n  evidence: %s\n  try:      %s\n",
                   finding->problem, (double)finding->cost_ms / 1000, finding->evidence,
                   finding->advice);
    }
    report_text(stdout, &text);
}

json_t *explain_json(const Pb__JobRecord *record)
{
    struct phase_times times = phase_times_of(record);
    json_t *phases = json_object();
    for (size_t i = 0; i < COUNT_OF(times.phases); i++)
        (void)json_object_set_new(phases, times.phases[i].name, json_integer(times.phases[i].ms));
    return json_pack("{so so}", "task_ms", phases, "findings", findings_json(record->report));
}

void explain_briefly(const Pb__JobRecord *record)
{
    if (record->report && counter_value(record->report->counters, COUNTER_UNFINISHED_REPEATS))
        report_note(
            "a repeated step was stopped by its most_rounds while its counter asked for more");
    double wall_ms = (double)(record->ended_ms - record->submitted_ms);
    for (size_t i = 0; record->report && i < record->report->n_findings; i++) {
        const Pb__Finding *finding = record->report->findings[i];
        if (finding->cost_ms >= COSTLY_MS && (double)finding->cost_ms >= COSTLY_SHARE * wall_ms)
            report_note("%s cost about %.1f s: %s; %s", finding->problem,
                        (double)finding->cost_ms / 1000, finding->evidence, finding->advice);
    }
}
