/* weft job */
#include "base/clock.h"
#include "base/ids.h"
#include "base/job_status.h"
#include "client/commands.h"
#include "client/explain.h"
#include "client/follow.h"
#include "client/job_files.h"
#include "client/logs.h"
#include "client/replay.h"
#include "client/report.h"
#include "client/report_file.h"
#include "monitor/status_json.h"
#include "storage/history.h"

static void add_phase(struct table *table, const Pb__PhaseReport *phase)
{
    if (phase)
        table_add(table, "%u/%u", phase->done, phase->tasks);
    else
        table_add(table, "-");
}

static void print_jobs(Pb__JobStatus *const *jobs, size_t count)
{
    static const char *const headings[] = { "ID",   "STATE", "MAPS",  "REDUCES",
                                            "TIME", "USER",  "QUEUE", "NAME" };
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
        table_add(&table, "%s", record->submission->queue);
        table_add(&table, "%s", record->submission->name);
    }
    table_print(&table);
}

struct job_command {
    struct session session;
    const struct daemons *daemons;
    bool json, quiet, follow;
    const char *report_file;
    text_list files;
    const char *id, *attempt;
    Pb__JobStatus *status; /* of that job */
};

static int list_jobs(struct job_command *command, struct err *err)
{
    struct session *session = &command->session;
    Pb__ListJobs request = PB__LIST_JOBS__INIT;
    const Pb__JobList *list =
        session_call(session, &request.base, &pb__job_list__descriptor, &session->arena, err);
    if (!list)
        return -1;
    if (command->json)
        report_json(job_list_json(list));
    else
        print_jobs(list->jobs, list->n_jobs);
    return 0;
}

static int show_status(struct job_command *command, struct err *err)
{
    (void)err;
    const Pb__JobStatus *status = command->status;
    if (command->json) {
        report_json(job_status_json(status));
        return 0;
    }
    print_jobs(&command->status, 1);
    if (status->waiting_for) {
        struct buf text = { 0 };
        buf_printf(&text, "Waiting for %s\n", status->waiting_for);
        report_text(stdout, &text);
    }
    if (job_state_is_final(status->record->state))
        report_outcome(stdout, status->record, true);
    return 0;
}

static int show_counters(struct job_command *command, struct err *err)
{
    (void)err;
    const Pb__JobReport *report = command->status->record->report;
    if (command->json)
        report_json(counters_json(report ? report->counters : NULL));
    else
        report_counters(stdout, report ? report->counters : NULL);
    return 0;
}

static int explain(struct job_command *command, struct err *err)
{
    (void)err;
    if (command->json)
        report_json(explain_json(command->status->record));
    else
        explain_print(command->status->record);
    return 0;
}

static int show_logs(struct job_command *command, struct err *err)
{
    const char *wanted = command->attempt ? command->attempt : LOG_PREFIX;
    struct attempt_id id;
    if (command->attempt && !attempt_name_parse(wanted, command->id, &id))
        return err_set(err, ERR_INVALID, "%s is not an attempt of %s", wanted, command->id);
    if (command->follow)
        return logs_follow(&command->session, command->id, command->attempt, command->json, err);
    struct log_target target = { stdout, command->json ? json_object() : NULL };
    int count = logs_print(&command->session, command->status->record, wanted, target, err);
    if (count < 0)
        json_decref(target.json);
    else if (target.json)
        report_json(target.json);
    if (count == 0)
        report_note("no log is kept for %s: a log is what an attempt has written to stderr",
                    command->attempt ? wanted : command->id);
    return count < 0 ? -1 : 0;
}

static int replay(struct job_command *command, struct err *err)
{
    return replay_attempt(&command->session, command->status->record, command->attempt,
                          &command->files, command->json, command->daemons, err);
}

static int wait_for_job(struct job_command *command, struct err *err)
{
    return follow_job(&command->session, command->id,
                      &(struct follow_style){ .json = command->json, .quiet = command->quiet },
                      err);
}

static int kill_job(struct job_command *command, struct err *err)
{
    struct session *session = &command->session;
    Pb__KillJob request = PB__KILL_JOB__INIT;
    request.job = (char *)command->id;
    request.cause = "`weft job kill` was run";
    const Pb__JobStatus *status = session_call(session, &request.base, NULL, &session->arena, err)
                                      ? await_job(session, command->id, err)
                                      : NULL;
    if (!status)
        return -1;
    if (command->json)
        report_json(job_status_json(status));
    else if (!command->quiet)
        printf("%s is %s\n", command->id, job_state_name(status->record->state));
    return 0;
}

static const char *const operand_forms[] = { "", "JOB", "JOB [ATTEMPT]" };

static const struct action {
    const char *name;
    size_t most_operands;
    bool needs_master; /* the others can read the record of a failure on a private cluster */
    int (*run)(struct job_command *command, struct err *err);
    const char *summary;
} actions[] = {
    { "list", 0, true, list_jobs, "all jobs, oldest first" },
    { "status", 1, false, show_status, "one job, and why it waits or failed" },
    { "counters", 1, false, show_counters, "its counters" },
    { "explain", 1, false, explain, "where its time went, and what to tune" },
    { "wait", 1, true, wait_for_job, "wait for its end; exit 0 only if it succeeds" },
    { "kill", 1, true, kill_job, "end it, and remove all that it wrote" },
    { "logs", 2, false, show_logs, "what its attempts wrote to stderr" },
    { "replay", 2, false, replay, "rerun a failed attempt on this machine" },
};

static int check_options(const struct action *action, const struct job_command *command,
                         struct err *err)
{
    if (command->follow && action->run != show_logs)
        return err_set(err, ERR_INVALID,
                       "--follow is for `weft job logs`; `weft job wait JOB` follows a job");
    if (command->report_file && !action->most_operands)
        return err_set(err, ERR_INVALID,
                       "--report is for one job, as in `weft job status JOB --report FILE`");
    return command->report_file ? report_file_check(command->report_file, err) : 0;
}

/* Of the job as the action has left it. */
static int write_report_file(struct job_command *command, struct err *err)
{
    const Pb__JobStatus *status = job_files_status(&command->session, command->id, err);
    return status ? report_file_write(command->report_file, &command->session, status, err) : -1;
}

static int run_action(const struct action *action, struct job_command *command, struct err *err)
{
    const text_list *operands = &command->session.operands;
    size_t count = operands->count - 1;
    if (count > action->most_operands || (action->most_operands && !count))
        return err_set(err, ERR_INVALID, "usage: weft job %s %s", action->name,
                       operand_forms[action->most_operands]);
    command->id = count ? operands->items[1] : NULL;
    command->attempt = count > 1 ? operands->items[2] : NULL;
    if (check_options(action, command, err) < 0 ||
        (action->needs_master && session_connect(&command->session, err) < 0) ||
        (command->id && !(command->status = job_files_status(&command->session, command->id, err))))
        return -1;
    int status = action->run(command, err);
    return status >= 0 && command->report_file && write_report_file(command, err) < 0 ? -1 : status;
}

static int choose_action(struct job_command *command, struct err *err)
{
    const char *name = command->session.operands.items[0];
    for (size_t i = 0; i < COUNT_OF(actions); i++)
        if (strcmp(actions[i].name, name) == 0)
            return run_action(&actions[i], command, err);
    return err_set(err, ERR_INVALID, "unknown action '%s'; `weft job --help` lists them", name);
}

int command_job(const struct invocation *invocation, struct err *err)
{
    struct job_command command = { .daemons = invocation->daemons };
    const struct option options[] = {
        { "--json", NULL, "print JSON", .flag = &command.json },
        { "--quiet", NULL, "for wait and kill: print only a failure", .flag = &command.quiet },
        { "--follow", NULL, "for logs: print them as they grow, until the end",
          .flag = &command.follow, .letter = 'f' },
        REPORT_FILE_OPTION(&command.report_file),
        { "--files", "PATH[#NAME],...", "for replay: use these in place of the job's own",
          .list = &command.files },
        { 0 },
    };
    struct command_line line = {
        .name = "weft job",
        .usage = "ACTION [JOB] [ATTEMPT] [OPTIONS]",
        .about = "Actions:",
        .example = "weft job status job_1700000000000_0001",
        .options = { options },
        .least_operands = 1,
        .most_operands = 3,
    };
    for (size_t i = 0; i < COUNT_OF(actions); i++)
        line.about =
            arena_printf(&command.session.arena, "%s\n  %-9s%-15s%s", line.about, actions[i].name,
                         operand_forms[actions[i].most_operands], actions[i].summary);
    int status = session_start(&command.session, line, invocation->arguments, err) < 0
                     ? -1
                     : choose_action(&command, err);
    vec_free(&command.files);
    session_free(&command.session);
    return status;
}
