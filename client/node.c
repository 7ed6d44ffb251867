/* weft node */
#include <inttypes.h>

#include "base/job_status.h"
#include "client/commands.h"
#include "client/report.h"
#include "client/session.h"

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

static int list_nodes(struct session *session, bool json, struct err *err)
{
    if (strcmp(session->operands.items[0], "list") != 0)
        return err_set(err, ERR_INVALID, "unknown action '%s'; try `weft node list`",
                       session->operands.items[0]);
    if (session_connect(session, err) < 0)
        return -1;
    Pb__ListNodes request = PB__LIST_NODES__INIT;
    const Pb__NodeList *list =
        session_call(session, &request.base, &pb__node_list__descriptor, &session->arena, err);
    if (!list)
        return -1;
    if (json)
        report_json(node_list_json(list));
    else
        print_nodes(list);
    return 0;
}

int command_node(const struct invocation *invocation, struct err *err)
{
    struct session session = { 0 };
    bool json = false;
    const struct option options[] = { { "--json", NULL, "print JSON", .flag = &json }, { 0 } };
    struct command_line line = {
        .name = "weft node",
        .usage = "list [OPTIONS]",
        .about = "Lists the workers, with the slots and memory that each has in use and in all.",
        .example = "weft node list --conf cluster/weft.conf",
        .options = { options },
        .least_operands = 1,
        .most_operands = 1,
    };
    int status = session_start(&session, line, invocation->arguments, err) < 0
                     ? -1
                     : list_nodes(&session, json, err);
    session_free(&session);
    return status;
}
