/* weft job */
#include "base/clock.h"
#include "base/job_status.h"
#include "client/commands.h"
#include "client/follow.h"
#include "client/report.h"

static void add_phase(struct table *table, const Pb__PhaseReport *phase)
{
    if (phase)
        table_add(table, "%u/%u", phase->done, phase->tasks);
    else
        table_add(table, "-");
}

static void print_jobs(Pb__JobStatus *const *jobs, size_t count)
{
    static const char *const headings[] = {
        "ID", "STATE", "MAPS", "REDUCES", "TIME", "USER", "NAME"
    };
    struct table table = { .columns = COUNT_OF(headings) };
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        table_add(&table, "%s", headings[i]);
    for (size_t i = 0; i < count; i++) {
        const Pb__JobRecord *record = jobs[i]->record;
        uint64_t until =
            max_u64(record->ended_ms ? record->ended_ms : wall_clock_ms(), record->submitted_ms);
        table_add(&table, "%s", record->submission->job);
        table_add(&table, "%s", job_state_name(record->state));
        add_phase(&table, record->report ? record->report->maps : NULL);
        add_phase(&table, record->report ? record->report->reduces : NULL);
        table_add(&table, "%.1f s", (double)(until - record->submitted_ms) / 1000);
        table_add(&table, "%s", record->submission->user);
        table_add(&table, "%s", record->submission->name);
    }
    table_print(&table);
}

static int list_jobs(struct session *session, const char *id, bool json, struct err *err)
{
    (void)id;
    Pb__ListJobs request = PB__LIST_JOBS__INIT;
    const Pb__JobList *list =
        session_call(session, &request.base, &pb__job_list__descriptor, &session->arena, err);
    if (!list)
        return -1;
    if (json)
        report_json(job_list_json(list));
    else
        print_jobs(list->jobs, list->n_jobs);
    return 0;
}

static Pb__JobStatus *get_job(struct session *session, const char *id, struct err *err)
{
    Pb__GetJob request = PB__GET_JOB__INIT;
    request.job = (char *)id;
    return session_call(session, &request.base, &pb__job_status__descriptor, &session->arena, err);
}

static int show_status(struct session *session, const char *id, bool json, struct err *err)
{
    Pb__JobStatus *status = get_job(session, id, err);
    if (!status)
        return -1;
    if (json) {
        report_json(job_status_json(status));
        return 0;
    }
    print_jobs(&status, 1);
    if (status->waiting_for)
        printf("Waiting for %s\n", status->waiting_for);
    if (job_state_is_final(status->record->state))
        report_outcome(stdout, status->record);
    return 0;
}

static int show_counters(struct session *session, const char *id, bool json, struct err *err)
{
    const Pb__JobStatus *status = get_job(session, id, err);
    if (!status)
        return -1;
    const Pb__Counters *counters = status->record->report ? status->record->report->counters : NULL;
    if (json)
        report_json(counters_json(counters));
    else
        report_counters(stdout, counters);
    return 0;
}

static int wait_for_job(struct session *session, const char *id, bool json, struct err *err)
{
    if (!get_job(session, id, err))
        return -1;
    return follow_job(session, id, &(struct follow_style){ .json = json }, err);
}

static int kill_job(struct session *session, const char *id, bool json, struct err *err)
{
    Pb__KillJob request = PB__KILL_JOB__INIT;
    request.job = (char *)id;
    request.cause = "`weft job kill` was run";
    const Pb__JobStatus *status = session_call(session, &request.base, NULL, &session->arena, err)
                                      ? await_job(session, id, err)
                                      : NULL;
    if (!status)
        return -1;
    if (json)
        report_json(job_status_json(status));
    else
        printf("%s is %s\n", id, job_state_name(status->record->state));
    return 0;
}

static const struct action {
    const char *name;
    bool takes_job;
    int (*run)(struct session *session, const char *id, bool json, struct err *err);
    const char *summary;
} actions[] = {
    { "list", false, list_jobs, "all jobs, oldest first" },
    { "status", true, show_status, "one job, and why it waits or failed" },
    { "counters", true, show_counters, "its counters" },
    { "wait", true, wait_for_job, "wait for its end; exit 0 only if it succeeds" },
    { "kill", true, kill_job, "end it, and remove all that it wrote" },
};

static int run_action(struct session *session, bool json, struct err *err)
{
    const text_list *operands = &session->operands;
    for (const struct action *action = actions; action < actions + COUNT_OF(actions); action++) {
        if (strcmp(action->name, operands->items[0]) != 0)
            continue;
        if (operands->count != 1U + action->takes_job)
            return err_set(err, ERR_INVALID, "usage: weft job %s%s", action->name,
                           action->takes_job ? " JOB" : "");
        return session_connect(session, err) < 0
                   ? -1
                   : action->run(session, operands->items[operands->count - 1], json, err);
    }
    return err_set(err, ERR_INVALID, "unknown action '%s'; `weft job --help` lists them",
                   operands->items[0]);
}

int command_job(const struct invocation *invocation, struct err *err)
{
    struct session session = { 0 };
    bool json = false;
    const struct option options[] = { { "--json", NULL, "print JSON", .flag = &json }, { 0 } };
    struct command_line line = {
        .name = "weft job",
        .usage = "ACTION [JOB] [OPTIONS]",
        .about = "Actions:",
        .example = "weft job status job_1700000000000_0001",
        .options = { options },
        .least_operands = 1,
        .most_operands = 2,
    };
    for (size_t i = 0; i < COUNT_OF(actions); i++)
        line.about = arena_printf(&session.arena, "%s\n  %-10s%-5s%s", line.about, actions[i].name,
                                  actions[i].takes_job ? "JOB" : "", actions[i].summary);
    int status = session_start(&session, line, invocation->arguments, err) < 0
                     ? -1
                     : run_action(&session, json, err);
    session_free(&session);
    return status;
}
