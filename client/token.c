/* weft token */
#include <grp.h>
#include <limits.h>
#include <pwd.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "client/commands.h"
#include "client/report.h"
#include "client/session.h"
#include "proto/access.pb-c.h"

struct token_command {
    struct session session;
    const char *name, *role;
    uint32_t uid, gid; /* 0 unless given */
    bool json;
};

static void add_groups(Pb__Account *account, const struct passwd *entry, struct arena *arena)
{
    int count = NGROUPS_MAX;
    gid_t *groups = arena_array(arena, gid_t, NGROUPS_MAX);
    if (getgrouplist(entry->pw_name, account->gid, groups, &count) < 0)
        return;
    for (int i = 0; i < count; i++)
        if (groups[i] != 0)
            message_append(arena, account, groups, groups[i]);
}

/* NULL leaves the choice to the master. */
static Pb__Account *choose_account(struct token_command *command)
{
    const struct passwd *entry = getpwnam(command->name);
    if (entry && command->uid && command->uid != entry->pw_uid)
        entry = NULL;
    if (!entry && !command->uid)
        return NULL;
    Pb__Account *account = message_new(&command->session.arena, &pb__account__descriptor);
    account->uid = entry ? entry->pw_uid : command->uid;
    account->gid = command->gid ? command->gid : entry ? entry->pw_gid : command->uid;
    if (entry)
        add_groups(account, entry, &command->session.arena);
    return account;
}

static void *call(struct token_command *command, const ProtobufCMessage *request,
                  const ProtobufCMessageDescriptor *reply, struct err *err)
{
    struct session *session = &command->session;
    if (session_connect(session, err) < 0)
        return NULL;
    return session_call(session, request, reply, &session->arena, err);
}

/* The shell makes the file of `> FILE` readable by all. */
static void protect_output(void)
{
    struct stat status;
    if (fstat(STDOUT_FILENO, &status) == 0 && S_ISREG(status.st_mode) && !status.st_size)
        (void)fchmod(STDOUT_FILENO, 0600);
}

static int create_token(struct token_command *command, struct err *err)
{
    enum role role = role_of_name(command->role);
    if (!(role & ROLES_ISSUED))
        return err_set(err, ERR_INVALID,
                       "unknown role '%s'; the roles are operator, worker, user and monitor",
                       command->role);
    if (role != ROLE_USER && (command->uid || command->gid))
        return err_set(err, ERR_INVALID, "--uid and --gid go with --role user");
    Pb__CreateToken request = PB__CREATE_TOKEN__INIT;
    request.name = (char *)command->name;
    request.role = (char *)command->role;
    request.account = role == ROLE_USER ? choose_account(command) : NULL;
    if (command->gid && !request.account)
        return err_set(err, ERR_INVALID, "--gid needs --uid, as this host has no account named %s",
                       command->name);
    const Pb__CreateTokenReply *reply =
        call(command, &request.base, &pb__create_token_reply__descriptor, err);
    if (!reply)
        return -1;
    protect_output();
    if (command->json)
        report_json(json_pack("{ss}", "token", reply->token));
    else
        (void)puts(reply->token);
    return 0;
}

static const Pb__Account *account_in_use(const Pb__TokenRecord *token)
{
    return role_of_name(token->role) == ROLE_USER ? token->account : NULL;
}

static json_t *token_json(const Pb__TokenRecord *token)
{
    const Pb__Account *account = account_in_use(token);
    return json_pack("{ss ss so? so? sI so?}", "name", token->name, "role", token->role, "uid",
                     account ? json_integer(account->uid) : NULL, "gid",
                     account ? json_integer(account->gid) : NULL, "created_ms",
                     (json_int_t)token->created_ms, "revoked_ms",
                     token->has_revoked_ms ? json_integer((json_int_t)token->revoked_ms) : NULL);
}

static void add_date(struct table *table, uint64_t ms)
{
    char text[32] = "-";
    struct tm local;
    if (ms && localtime_r(&(time_t){ (time_t)(ms / 1000) }, &local))
        (void)strftime(text, sizeof text, "%F %R", &local);
    table_add(table, "%s", text);
}

static void print_tokens(const Pb__TokenList *list)
{
    static const char *const headings[] = { "NAME", "ROLE", "UID:GID", "CREATED", "REVOKED" };
    struct table table = { .columns = COUNT_OF(headings) };
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        table_add(&table, "%s", headings[i]);
    for (size_t i = 0; i < list->n_tokens; i++) {
        const Pb__TokenRecord *token = list->tokens[i];
        const Pb__Account *account = account_in_use(token);
        table_add(&table, "%s", token->name);
        table_add(&table, "%s", token->role);
        if (account)
            table_add(&table, "%u:%u", account->uid, account->gid);
        else
            table_add(&table, "-");
        add_date(&table, token->created_ms);
        add_date(&table, token->revoked_ms);
    }
    table_print(&table);
}

static int list_tokens(struct token_command *command, struct err *err)
{
    Pb__ListTokens request = PB__LIST_TOKENS__INIT;
    const Pb__TokenList *list = call(command, &request.base, &pb__token_list__descriptor, err);
    if (!list)
        return -1;
    if (!command->json) {
        print_tokens(list);
        return 0;
    }
    json_t *tokens = json_array();
    for (size_t i = 0; i < list->n_tokens; i++)
        (void)json_array_append_new(tokens, token_json(list->tokens[i]));
    report_json(tokens);
    return 0;
}

static int revoke_token(struct token_command *command, struct err *err)
{
    Pb__RevokeToken request = PB__REVOKE_TOKEN__INIT;
    request.name = (char *)command->name;
    if (!call(command, &request.base, NULL, err))
        return -1;
    if (command->json)
        report_json(json_pack("{ss}", "revoked", command->name));
    return 0;
}

static int act(struct token_command *command, struct err *err)
{
    const text_list *operands = &command->session.operands;
    const char *action = operands->items[0];
    bool creates = strcmp(action, "create") == 0;
    if (strcmp(action, "list") == 0)
        return operands->count == 1 ? list_tokens(command, err)
                                    : err_set(err, ERR_INVALID, "`weft token list` takes no name");
    if (!creates && strcmp(action, "revoke") != 0)
        return err_set(err, ERR_INVALID, "unknown action '%s'; there are create, list and revoke",
                       action);
    if (operands->count < 2)
        return err_set(err, ERR_INVALID, "give the token's name: `weft token %s NAME`", action);
    command->name = operands->items[1];
    if (token_name_check(command->name, err) < 0)
        return -1;
    return creates ? create_token(command, err) : revoke_token(command, err);
}

int command_token(const struct invocation *invocation, struct err *err)
{
    struct token_command command = { .role = "monitor" };
    const struct option options[] = {
        { "--role", "ROLE", "operator, worker, user or monitor (the default)",
          .text = &command.role },
        { "--uid", "N", "what a user's jobs run as; default: the account NAME, or a new uid",
          .count = &command.uid },
        { "--gid", "N", "their group; default: the account's, or the same number",
          .count = &command.gid },
        { "--json", NULL, "print JSON", .flag = &command.json },
        { 0 },
    };
    struct command_line line = {
        .name = "weft token",
        .usage = "create NAME | list | revoke NAME [OPTIONS]",
        .about =
            "Manages a running cluster's tokens. `create` prints one, and the same one again "
            "until\n"
            "it is revoked. Its holder saves it in a file, and names that with --secret-file.\n"
            "Revoking a user's token also kills that user's jobs.\n"
            "\n"
            "  operator  may do everything, as the secret may, but cannot pose as the master\n"
            "  worker    lets a worker join\n"
            "  user      submits jobs, which run under the user's uid; sees and kills only those\n"
            "  monitor   reads the status and logs of all jobs",
        .example = "weft token create ada --role user > ada.token",
        .options = { options },
        .least_operands = 1,
        .most_operands = 2,
    };
    int status = session_start(&command.session, line, invocation->arguments, err) < 0
                     ? -1
                     : act(&command, err);
    session_free(&command.session);
    return status;
}
