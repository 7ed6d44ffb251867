/* weft token */
#include <stdio.h>

#include "client/commands.h"
#include "client/session.h"

static int create_token(struct session *session, const char *role, struct err *err)
{
    const char *action = session->operands.items[0], *name = session->operands.items[1];
    if (strcmp(action, "create") != 0)
        return err_set(err, ERR_INVALID, "unknown action '%s'; try `weft token create`", action);
    if (strcmp(role, "monitor") != 0)
        return err_set(err, ERR_INVALID, "unknown role '%s'; a token's role is monitor", role);
    if (!token_subject_is_valid(name))
        return err_set(err, ERR_INVALID, "a token's name is up to %d letters, digits, _, - and @",
                       TOKEN_SUBJECT_MAX);
    if (session_load_secret(session, err) < 0)
        return -1;
    return puts(token_make(&session->secret, ROLE_MONITOR, name).text) < 0;
}

int command_token(const struct invocation *invocation, struct err *err)
{
    struct session session = { 0 };
    const char *role = "monitor";
    const struct option options[] = {
        { "--role", "monitor", "may read the status endpoint, and nothing else", .text = &role },
        { 0 },
    };
    struct command_line line = {
        .name = "weft token",
        .usage = "create NAME [OPTIONS]",
        .about = "Prints a token. It is valid for as long as the cluster keeps its secret.",
        .example =
            "curl -H \"Authorization: Bearer $(weft token create me)\" 127.0.0.1:8088/status",
        .options = { options },
        .least_operands = 2,
        .most_operands = 2,
    };
    int status = session_start(&session, line, invocation->arguments, err) < 0
                     ? -1
                     : create_token(&session, role, err);
    session_free(&session);
    return status;
}
