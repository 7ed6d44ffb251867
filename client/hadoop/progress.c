/* A job's progress and end, as Hadoop's client tells them. */
#include "base/job_status.h"
#include "client/hadoop/jobs.h"
#include "client/hadoop/records.h"
#include "client/job_files.h"
#include "client/report.h"
#include "monitor/yarn_terms.h"

#define LOGGER "mapreduce.Job"

struct told {
    bool is_introduced;
    int map_percent, reduce_percent;
    char waiting_for[256];
};

static void begin(struct progress *progress)
{
    record_print("INFO", "impl.YarnClientImpl", "Submitted application %s",
                 application_id(progress->job).text);
}

/* Once the master has said where its pages are. */
static void introduce(struct progress *progress, const Pb__JobStatus *status)
{
    record_print("INFO", LOGGER, "The url to track the job: %s",
                 job_page_url(status->status_url, progress->job, &progress->session->arena));
    record_print("INFO", LOGGER, "Running job: %s", progress->job);
    record_print("INFO", LOGGER, " map 0%% reduce 0%%");
}

static void update(struct progress *progress, const Pb__JobStatus *status)
{
    struct told *told = progress->state;
    if (!told->is_introduced)
        introduce(progress, status);
    told->is_introduced = true;
    const char *waiting_for = progress->waiting_for;
    if (waiting_for && strncmp(told->waiting_for, waiting_for, sizeof told->waiting_for - 1) != 0) {
        (void)snprintf(told->waiting_for, sizeof told->waiting_for, "%s", waiting_for);
        record_print("INFO", LOGGER, "Job %s is waiting for %s", progress->job, waiting_for);
    }
    const Pb__JobReport *report = status->record->report;
    int map = report ? (int)(100 * report->maps->progress) : 0;
    int reduce = report && report->reduces->tasks ? (int)(100 * report->reduces->progress) : 0;
    if (map != told->map_percent || reduce != told->reduce_percent)
        record_print("INFO", LOGGER, " map %d%% reduce %d%%", map, reduce);
    told->map_percent = map;
    told->reduce_percent = reduce;
}

/* Clients show one "Task Id" record as the probable cause, and not always the last. So of a job
 * that failed, only the failure that ended it gets that form. */
static void tell_failures(const Pb__JobRecord *record)
{
    const Pb__JobReport *report = record->report;
    for (size_t i = 0; report && i < report->n_failures; i++) {
        const Pb__Failure *failure = report->failures[i];
        if (record->state == PB__JOB_STATE__FAILED && failure != report_fatal_failure(record)) {
            record_print("WARN", LOGGER, "%s failed too: %s", failure->attempt, failure->cause);
            continue;
        }
        record_print("INFO", LOGGER, "Task Id : %s, Status : FAILED", failure->attempt);
        struct buf lines = { 0 };
        buf_printf(&lines, "Error: ");
        report_add_failure(&lines, failure, SIZE_MAX);
        record_continue(&lines);
    }
    for (size_t i = 0; report && i < report->n_left_out; i++) {
        const Pb__Failure *failure = report->left_out[i];
        record_print("WARN", LOGGER, "The output leaves out %s, which failed: %s",
                     failure->input ? failure->input : failure->attempt, failure->cause);
    }
}

static void tell_counters(const Pb__Counters *counters)
{
    struct buf block = { 0 };
    record_add_counters(&block, counters);
    size_t heading = strcspn(buf_text(&block), "\n");
    record_print("INFO", LOGGER, "%.*s", (int)heading, block.data);
    buf_consume(&block, heading + 1);
    record_continue(&block);
}

static void offer_logs(struct progress *progress, const Pb__JobStatus *status)
{
    struct err err;
    if (!progress->session->master_source &&
        job_files_record_failure(progress->session, status, &err) < 0)
        record_print("WARN", LOGGER, "Could not keep a record of the failure: %s", err.text);
    else
        record_print("INFO", LOGGER, "For whole logs, run: yarn logs -applicationId %s",
                     application_id(progress->job).text);
}

static void end(struct progress *progress, const Pb__JobStatus *status)
{
    if (!status)
        return;
    const Pb__JobRecord *record = status->record;
    update(progress, status);
    tell_failures(record);
    if (record->state == PB__JOB_STATE__SUCCEEDED)
        record_print("INFO", LOGGER, "Job %s completed successfully", progress->job);
    else
        record_print("INFO", LOGGER, "Job %s failed with state %s due to: %s", progress->job,
                     job_state_name(record->state), record->cause ? record->cause : "NA");
    if (record->state == PB__JOB_STATE__FAILED && record->report && record->report->n_failures)
        offer_logs(progress, status);
    tell_counters(record->report ? record->report->counters : NULL);
}

const struct progress_style progress_hadoop = {
    .state_size = sizeof(struct told),
    .begin = begin,
    .update = update,
    .end = end,
    .tells_outcome = true,
};
