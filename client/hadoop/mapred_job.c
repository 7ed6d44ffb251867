/* mapred job */
#include <ctype.h>
#include <inttypes.h>

#include "base/counters.h"
#include "base/job_status.h"
#include "client/hadoop/actions.h"
#include "client/hadoop/jobs.h"
#include "client/hadoop/records.h"
#include "client/hadoop/tools.h"
#include "client/report.h"
#include "monitor/yarn_terms.h"

static const char *state_name(Pb__JobState state)
{
    return job_state_is_final(state)        ? job_state_name(state)
           : state == PB__JOB_STATE__QUEUED ? "PREP"
                                            : "RUNNING";
}

static int list(struct session *session, char **operands, struct err *err)
{
    static const char *const priorities[] = { "VERY_LOW", "LOW", "NORMAL", "HIGH", "VERY_HIGH" };
    if (*operands && strcmp(*operands, "all") != 0)
        return err_set(err, ERR_INVALID, "usage: mapred job -list [all]");
    const Pb__JobList *jobs = jobs_list(session, err);
    if (!jobs)
        return -1;
    struct buf rows = { 0 };
    size_t count = 0;
    for (size_t i = 0; i < jobs->n_jobs; i++) {
        const Pb__JobRecord *record = jobs->jobs[i]->record;
        const Pb__Submission *job = record->submission;
        if (!*operands && job_state_is_final(record->state))
            continue;
        count++;
        buf_printf(&rows, "%23s\t%20s\t%10s\t%14" PRIu64 "\t%12s\t%12s\t%10s\t%15u\n", job->job,
                   actions_field(session, job->name), state_name(record->state),
                   record->submitted_ms, actions_field(session, job->user), job->queue,
                   priorities[clamp_u64(job->priority, 1, COUNT_OF(priorities)) - 1],
                   jobs->jobs[i]->containers);
    }
    printf("Total jobs:%zu\n%23s\t%20s\t%10s\t%14s\t%12s\t%12s\t%10s\t%15s\n", count, "JobId",
           "JobName", "State", "StartTime", "UserName", "Queue", "Priority", "UsedContainers");
    report_text(stdout, &rows);
    return 0;
}

static int show_status(struct session *session, char **operands, struct err *err)
{
    const Pb__JobStatus *status = jobs_find(session, operands[0], err);
    if (!status)
        return -1;
    const Pb__JobRecord *record = status->record;
    const Pb__JobReport *report = record->report;
    struct buf text = { 0 };
    buf_printf(&text, "\nJob: %s\nJob Tracking URL : %s\nUber job : false\n",
               record->submission->job,
               job_page_url(status->status_url, record->submission->job, &session->arena));
    buf_printf(&text, "Number of maps: %u\nNumber of reduces: %u\n",
               report ? report->maps->tasks : 0, report ? report->reduces->tasks : 0);
    buf_printf(&text, "map() completion: %.3f\nreduce() completion: %.3f\n",
               report ? report->maps->progress : 0, report ? report->reduces->progress : 0);
    buf_printf(&text, "Job state: %s\nretired: false\nreason for failure: %s\n",
               state_name(record->state),
               actions_field(session, record->cause ? record->cause : ""));
    record_add_counters(&text, report ? report->counters : NULL);
    report_text(stdout, &text);
    return 0;
}

/* Whether `constant` is `name` in capitals, with _ for each space. */
static bool is_constant_for(const char *constant, const char *name)
{
    for (; *constant && *name; constant++, name++)
        if (*constant != (*name == ' ' ? '_' : toupper((unsigned char)*name)))
            return false;
    return !*constant && !name[strspn(name, " ")];
}

static bool is_shown_as(const char *typed, const char *name)
{
    return text_starts_with(name, typed) &&
           !name[strlen(typed) + strspn(name + strlen(typed), " ")];
}

/* Hadoop also knows its own counters by a class and a constant. */
static bool is_wanted(const struct named_counter *counter, const char *group, const char *name)
{
    static const struct {
        const char *constant, *name;
    } irregular[] = {
        { "TOTAL_LAUNCHED_MAPS", "Launched map tasks" },
        { "TOTAL_LAUNCHED_REDUCES", "Launched reduce tasks" },
        { "NUM_FAILED_MAPS", "Failed map tasks" },
        { "NUM_FAILED_REDUCES", "Failed reduce tasks" },
        { "NUM_KILLED_MAPS", "Killed map tasks" },
        { "NUM_KILLED_REDUCES", "Killed reduce tasks" },
        { "FAILED_SHUFFLE", "Failed Shuffles" },
        { "CPU_MILLISECONDS", "CPU time spent (ms)" },
    };
    if (!text_starts_with(group, "org.apache.hadoop."))
        return is_shown_as(group, counter->group) && is_shown_as(name, counter->name);
    for (size_t i = 0; i < COUNT_OF(irregular); i++)
        if (strcmp(name, irregular[i].constant) == 0)
            return strcmp(counter->name, irregular[i].name) == 0;
    return is_constant_for(name, counter->name) &&
           (text_starts_with(counter->group, "Map-Reduce ") ||
            text_starts_with(counter->group, "File "));
}

static int show_counter(struct session *session, char **operands, struct err *err)
{
    const Pb__JobStatus *status = jobs_find(session, operands[0], err);
    if (!status)
        return -1;
    const Pb__JobReport *report = status->record->report;
    size_t count;
    const struct named_counter *all =
        counters_list(report ? report->counters : NULL, &session->arena, &count);
    int64_t value = 0; /* as in Hadoop, also of one that was never counted */
    for (size_t i = 0; i < count; i++)
        if (is_wanted(&all[i], operands[1], operands[2]))
            value = all[i].value;
    return printf("%" PRId64 "\n", value) < 0;
}

static int kill_job(struct session *session, char **operands, struct err *err)
{
    const Pb__JobStatus *status =
        jobs_kill(session, operands[0], "`mapred job -kill` was run", err);
    if (!status)
        return -1;
    const Pb__JobRecord *record = status->record;
    if (record->state != PB__JOB_STATE__KILLED)
        return err_set(err, ERR_INVALID, "Could not kill the job %s, as it has already %s.",
                       record->submission->job,
                       record->state == PB__JOB_STATE__FAILED ? "failed" : "succeeded");
    return printf("Killed job %s\n", record->submission->job) < 0;
}

int mapred_job(const struct invocation *invocation, struct err *err)
{
    static const struct action actions[] = {
        { "-list", "[all]", "the jobs that have not ended, or all", 0, 1, list },
        { "-status", "JOB", "its state and counters", 1, 1, show_status },
        { "-counter", "JOB GROUP NAME", "one counter's value", 3, 3, show_counter },
        { "-kill", "JOB", "end it, and remove all that it wrote", 1, 1, kill_job },
        { 0 },
    };
    static const struct action_command command = { "mapred job", "-status job_1700000000000_0001",
                                                   actions };
    return actions_run(&command, invocation->arguments, err);
}
