/* weft node */
#include <inttypes.h>

#include "base/job_status.h"
#include "base/message.h"
#include "client/commands.h"
#include "client/report.h"
#include "client/session.h"
#include "monitor/status_json.h"
#include "net/rpc.h"

static void print_nodes(const Pb__NodeList *list)
{
    static const char *const headings[] = { "WORKER", "STATE", "SLOTS", "MEMORY MB", "APPMASTERS" };
    struct table table = { .columns = COUNT_OF(headings) };
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        table_add(&table, "%s", headings[i]);
    for (size_t i = 0; i < list->n_nodes; i++) {
        const Pb__NodeStatus *status = list->nodes[i];
        table_add(&table, "%s", status->node->name);
        table_add(&table, "%s", node_state_name(status->state));
        table_add(&table, "%u/%u", status->used_slots, status->node->slots);
        table_add(&table, "%" PRIu64 "/%u", status->used_memory_mb, status->node->memory_mb);
        table_add(&table, "%u", status->app_masters);
    }
    table_print(&table);
}

struct node_flags {
    bool json, wait;
};

static void show_nodes(const Pb__NodeList *list, struct node_flags flags)
{
    if (flags.json)
        report_json(node_list_json(list));
    else
        print_nodes(list);
}

static int list_nodes(struct session *session, struct node_flags flags, struct err *err)
{
    Pb__ListNodes request = PB__LIST_NODES__INIT;
    const Pb__NodeList *list =
        session_call(session, &request.base, &pb__node_list__descriptor, &session->arena, err);
    if (!list)
        return -1;
    show_nodes(list, flags);
    return 0;
}

static void say_what_is_awaited(const Pb__NodeList *list)
{
    for (size_t i = 0; i < list->n_nodes; i++) {
        const Pb__NodeStatus *status = list->nodes[i];
        size_t jobs = status->n_awaited_jobs;
        if (jobs > 1)
            report_note("%s is draining; %s and %zu more still need it", status->node->name,
                        status->awaited_jobs[0], jobs - 1);
        else if (jobs)
            report_note("%s is draining; %s still needs it", status->node->name,
                        status->awaited_jobs[0]);
    }
}

/* Leaves `list` as those workers are at the end. */
static int await_departure(struct session *session, Pb__DrainNode *request, Pb__NodeList *list,
                           struct err *err)
{
    for (size_t i = 0; i < list->n_nodes; i++) {
        Pb__NodeStatus *status = list->nodes[i];
        message_append(&session->arena, request, awaited, status->node->id);
        status->state = PB__NODE_STATE__DRAINED;
        status->n_awaited_jobs = status->used_memory_mb = status->used_slots = status->app_masters =
            0;
    }
    rpc_client_set_patience(session->client, RPC_PATIENCE_MS);
    for (size_t left = list->n_nodes; left;) {
        struct arena arena = { 0 };
        const Pb__NodeList *now =
            session_call(session, &request->base, &pb__node_list__descriptor, &arena, err);
        left = now ? now->n_nodes + now->partial : 0;
        arena_free(&arena);
        if (!now)
            return -1;
    }
    return 0;
}

static int drain_node(struct session *session, struct node_flags flags, struct err *err)
{
    Pb__DrainNode request = PB__DRAIN_NODE__INIT;
    request.name = (char *)session->operands.items[1];
    Pb__NodeList *list =
        session_call(session, &request.base, &pb__node_list__descriptor, &session->arena, err);
    if (!list)
        return -1;
    if (flags.wait) {
        say_what_is_awaited(list);
        if (await_departure(session, &request, list, err) < 0)
            return -1;
    }
    show_nodes(list, flags);
    return 0;
}

static int run_action(struct session *session, struct node_flags flags, struct err *err)
{
    const char *action = session->operands.items[0];
    bool drains = strcmp(action, "drain") == 0;
    if (!drains && strcmp(action, "list") != 0)
        return err_set(err, ERR_INVALID,
                       "unknown action '%s'; try `weft node list` or `weft node drain NAME`",
                       action);
    if (drains && session->operands.count < 2)
        return err_set(err, ERR_INVALID, "name the worker to drain; `weft node list` shows them");
    if (!drains && (session->operands.count > 1 || flags.wait))
        return err_set(err, ERR_INVALID, "`weft node list` takes no name and no --wait");
    if (session_connect(session, err) < 0)
        return -1;
    return drains ? drain_node(session, flags, err) : list_nodes(session, flags, err);
}

int command_node(const struct invocation *invocation, struct err *err)
{
    struct session session = { 0 };
    struct node_flags flags = { 0 };
    const struct option options[] = {
        { "--json", NULL, "print JSON", .flag = &flags.json },
        { "--wait", NULL, "with drain: return once the worker has stopped", .flag = &flags.wait },
        { 0 },
    };
    struct command_line line = {
        .name = "weft node",
        .usage = "list | drain NAME [OPTIONS]",
        .about = "Lists the workers, with the slots and memory that each has in use and in all.\n"
                 "A worker that is drained gets no new work, and stops once no job needs it.\n"
                 "NAME is as listed, or a host for all of its workers.",
        .example = "weft node drain 10.0.0.7:8042 --wait --conf cluster/weft.conf",
        .options = { options },
        .least_operands = 1,
        .most_operands = 2,
    };
    int status = session_start(&session, line, invocation->arguments, err) < 0
                     ? -1
                     : run_action(&session, flags, err);
    session_free(&session);
    return status;
}
