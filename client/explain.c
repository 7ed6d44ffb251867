#include "client/explain.h"

#include "base/counters.h"
#include "client/report.h"

#define COSTLY_MS 1000
#define COSTLY_SHARE 0.2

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
