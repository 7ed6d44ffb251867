/* yarn application, yarn logs and yarn node */
#include <inttypes.h>
#include <strings.h>

#include "base/job_status.h"
#include "client/hadoop/actions.h"
#include "client/hadoop/jobs.h"
#include "client/hadoop/tools.h"
#include "client/logs.h"
#include "client/report.h"
#include "monitor/yarn_terms.h"
#include "storage/history.h"

#define APPLICATION_TYPE "MAPREDUCE"
#define APPLICATION_ROW "%30s\t%20s\t%20s\t%10s\t%10s\t%18s\t%18s\t%15s\t%35s\n"
#define NODE_ROW "%16s\t%15s\t%17s\t%28s\n"

static const char *progress_text(struct session *session, const Pb__JobRecord *record)
{
    double share = job_state_is_final(record->state) ? 1 : job_progress(record->report);
    return arena_printf(&session->arena, "%d%%", (int)(100 * share));
}

/* `list` has commas between its words. */
static bool is_among(const char *word, const char *list)
{
    for (size_t size; *list; list += size + (list[size] == ',')) {
        size = strcspn(list, ",");
        if (size == strlen(word) && strncasecmp(list, word, size) == 0)
            return true;
    }
    return false;
}

static int check_states(struct session *session, const char *states, struct err *err)
{
    static const char known[] =
        "ALL,NEW,NEW_SAVING,SUBMITTED,ACCEPTED,RUNNING,FINISHED,FAILED,KILLED";
    char *rest = arena_strdup(&session->arena, states);
    for (const char *state; (state = strsep(&rest, ","));)
        if (!is_among(state, known))
            return err_set(err, ERR_INVALID, "the application state '%s' is not one of %s", state,
                           known);
    return 0;
}

static int list_applications(struct session *session, char **operands, struct err *err)
{
    const char *states = "SUBMITTED,ACCEPTED,RUNNING", *types = NULL;
    for (; *operands; operands += 2) {
        if (operands[1] && strcmp(*operands, "-appStates") == 0)
            states = operands[1];
        else if (operands[1] && strcmp(*operands, "-appTypes") == 0)
            types = operands[1];
        else
            return err_set(
                err, ERR_INVALID,
                "usage: yarn application -list [-appStates STATE,...] [-appTypes TYPE,...]");
    }
    const Pb__JobList *jobs =
        check_states(session, states, err) < 0 ? NULL : jobs_list(session, err);
    if (!jobs)
        return -1;
    struct buf rows = { 0 };
    size_t count = 0;
    for (size_t i = 0; i < jobs->n_jobs && (!types || is_among(APPLICATION_TYPE, types)); i++) {
        const Pb__JobRecord *record = jobs->jobs[i]->record;
        const Pb__Submission *job = record->submission;
        if (!is_among("ALL", states) && !is_among(yarn_state_name(record->state), states))
            continue;
        count++;
        buf_printf(&rows, APPLICATION_ROW, application_id(job->job).text,
                   actions_field(session, job->name), APPLICATION_TYPE,
                   actions_field(session, job->user), job->queue, yarn_state_name(record->state),
                   yarn_final_state_name(record->state), progress_text(session, record),
                   job_page_url(jobs->status_url, job->job, &session->arena));
    }
    printf(
        "Total number of applications (application-types: [%s], states: [%s] and tags: []):%zu\n",
        types ? types : "", states, count);
    printf(APPLICATION_ROW, "Application-Id", "Application-Name", "Application-Type", "User",
           "Queue", "State", "Final-State", "Progress", "Tracking-URL");
    report_text(stdout, &rows);
    return 0;
}

static int show_application(struct session *session, char **operands, struct err *err)
{
    const Pb__JobStatus *status = jobs_find(session, operands[0], err);
    if (!status)
        return -1;
    const Pb__JobRecord *record = status->record;
    const Pb__Submission *job = record->submission;
    const char *diagnostics = record->cause ? record->cause : status->waiting_for;
    const char *const facts[][2] = {
        { "Application-Id", arena_strdup(&session->arena, application_id(job->job).text) },
        { "Application-Name", job->name },
        { "Application-Type", APPLICATION_TYPE },
        { "User", job->user },
        { "Queue", job->queue },
        { "Start-Time", arena_printf(&session->arena, "%" PRIu64, record->submitted_ms) },
        { "Finish-Time", arena_printf(&session->arena, "%" PRIu64, record->ended_ms) },
        { "Progress", progress_text(session, record) },
        { "State", yarn_state_name(record->state) },
        { "Final-State", yarn_final_state_name(record->state) },
        { "Tracking-URL", job_page_url(status->status_url, job->job, &session->arena) },
        { "Diagnostics", diagnostics ? diagnostics : "" },
    };
    printf("Application Report : \n");
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        printf("\t%s : %s\n", facts[i][0], actions_field(session, facts[i][1]));
    return 0;
}

static int kill_applications(struct session *session, char **operands, struct err *err)
{
    for (; *operands; operands++) {
        const Pb__JobStatus *status =
            jobs_kill(session, *operands, "`yarn application -kill` was run", err);
        if (!status)
            return -1;
        printf(status->record->state == PB__JOB_STATE__KILLED
                   ? "Killed application %s\n"
                   : "Application %s has already finished \n",
               application_id(status->record->submission->job).text);
    }
    return 0;
}

int yarn_application(const struct invocation *invocation, struct err *err)
{
    static const struct action actions[] = {
        { "-list", "[-appStates STATE,...] [-appTypes TYPE,...]",
          "the jobs that have not ended, or those in such states, or ALL", 0, 4,
          list_applications },
        { "-status", "APPLICATION", "one job", 1, 1, show_application },
        { "-kill", "APPLICATION...", "end them, and remove all that they wrote", 1, SIZE_MAX,
          kill_applications },
        { 0 },
    };
    static const struct action_command command = { "yarn application", "-list -appStates ALL",
                                                   actions };
    return actions_run(&command, invocation->arguments, err);
}

static int show_logs(struct session *session, char **operands, struct err *err)
{
    /* A task has one log, and its job one owner. */
    for (char **option = operands + 1; *option; option += 2)
        if (!option[1] || !is_among(*option, "-appOwner,-log_files,-logFiles"))
            return err_set(err, ERR_INVALID,
                           "this is weft, whose `yarn logs` has no %s; `weft job logs JOB ATTEMPT` "
                           "prints one attempt's log",
                           *option);
    const Pb__JobStatus *status = jobs_find(session, operands[0], err);
    int count = status ? logs_print(session, status->record, LOG_PREFIX,
                                    (struct log_target){ .file = stdout }, err)
                       : -1;
    if (count == 0)
        report_note("no task of %s has written to stderr", operands[0]);
    return count < 0 ? -1 : 0;
}

int yarn_logs(const struct invocation *invocation, struct err *err)
{
    static const struct action actions[] = {
        { "-applicationId", "APPLICATION", "what each attempt wrote to stderr", 1, 5, show_logs },
        { 0 },
    };
    static const struct action_command command = { "yarn logs",
                                                   "-applicationId application_1700000000000_0001",
                                                   actions };
    return actions_run(&command, invocation->arguments, err);
}

static int list_nodes(struct session *session, char **operands, struct err *err)
{
    static const Pb__NodeList none = PB__NODE_LIST__INIT;
    if (*operands && strcmp(*operands, "-all") != 0)
        return err_set(err, ERR_INVALID, "usage: yarn node -list [-all]");
    Pb__ListNodes request = PB__LIST_NODES__INIT;
    const Pb__NodeList *list = &none;
    if (session->master &&
        (session_connect(session, err) < 0 ||
         !(list = session_call(session, &request.base, &pb__node_list__descriptor, &session->arena,
                               err))))
        return -1;
    printf("Total Nodes:%zu\n" NODE_ROW, list->n_nodes, "Node-Id", "Node-State",
           "Node-Http-Address", "Number-of-Running-Containers");
    for (size_t i = 0; i < list->n_nodes; i++) {
        const Pb__NodeStatus *status = list->nodes[i];
        printf(NODE_ROW, actions_field(session, status->node->name), yarn_node_state_name(status),
               actions_field(session, status->node->address),
               arena_printf(&session->arena, "%u", status->used_slots + status->app_masters));
    }
    return 0;
}

int yarn_node(const struct invocation *invocation, struct err *err)
{
    static const struct action actions[] = {
        { "-list", "[-all]", "the workers", 0, 1, list_nodes },
        { 0 },
    };
    static const struct action_command command = { "yarn node", "-list", actions };
    return actions_run(&command, invocation->arguments, err);
}
