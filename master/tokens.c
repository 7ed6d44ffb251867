#include "master/tokens.h"

#include <grp.h>
#include <pwd.h>
#include <stdio.h>

#include "base/account.h"
#include "base/clock.h"
#include "base/log.h"
#include "master/shell.h"

/* Above the accounts of most hosts, and within the 65536 ids of a rootless container. */
#define FIRST_ALLOTTED_UID 50000
#define LAST_ALLOTTED_UID 59999

/* Where the name is, or would go. */
static size_t position_of(const struct tokens *tokens, const char *name)
{
    size_t low = 0, high = tokens->records.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (strcmp(tokens->records.items[middle]->name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static Pb__TokenRecord *find(const struct tokens *tokens, const char *name)
{
    size_t at = position_of(tokens, name);
    bool found = at < tokens->records.count && strcmp(tokens->records.items[at]->name, name) == 0;
    return found ? tokens->records.items[at] : NULL;
}

static void remember(void *context, const void *message)
{
    const Pb__TokenRecord *record = message;
    struct tokens *tokens = context;
    Pb__TokenRecord *copy = message_clone(&tokens->arena, &record->base);
    Pb__TokenRecord *earlier = find(tokens, record->name);
    if (earlier)
        *earlier = *copy;
    else
        vec_insert(&tokens->records, position_of(tokens, record->name), copy);
}

int tokens_load(struct tokens *tokens, struct store *store, struct err *err)
{
    return store_load_tokens(store, remember, tokens, err);
}

const Pb__TokenRecord *tokens_find_live(const struct tokens *tokens, const struct caller *holder)
{
    const Pb__TokenRecord *record = find(tokens, holder->subject);
    return record && !record->has_revoked_ms && record->serial == holder->serial ? record : NULL;
}

static int save(struct master *master, const Pb__TokenRecord *record, struct err *err)
{
    if (master->store && store_save_token(master->store, record, err) < 0)
        return -1;
    remember(&master->tokens, record);
    log_info("%s the %s token %s", record->has_revoked_ms ? "revoked" : "issued", record->role,
             record->name);
    return 0;
}

static int allot_account(const struct tokens *tokens, Pb__Account *account, struct err *err)
{
    uint32_t id = FIRST_ALLOTTED_UID;
    VEC_EACH (record, &tokens->records) {
        const Pb__Account *taken = (*record)->account;
        if (taken && taken->uid >= id && taken->uid <= LAST_ALLOTTED_UID)
            id = taken->uid + 1;
    }
    while (id <= LAST_ALLOTTED_UID && (getpwuid(id) || getgrgid(id)))
        id++;
    if (id > LAST_ALLOTTED_UID)
        return err_set(err, ERR_INVALID, "no uid from %d to %d is left to allot; give --uid",
                       FIRST_ALLOTTED_UID, LAST_ALLOTTED_UID);
    account->uid = account->gid = id;
    return 0;
}

static bool is_ordinary_id(uint32_t id)
{
    return id != 0 && id != UINT32_MAX;
}

static int check_account(const struct tokens *tokens, const char *name, const Pb__Account *account,
                         struct err *err)
{
    bool ordinary = is_ordinary_id(account->uid) && is_ordinary_id(account->gid);
    for (size_t i = 0; i < account->n_groups; i++)
        ordinary &= is_ordinary_id(account->groups[i]);
    if (!ordinary)
        return err_set(err, ERR_INVALID,
                       "%s would run as root or in its group; give another --uid and --gid", name);
    VEC_EACH (other, &tokens->records)
        if (!(*other)->has_revoked_ms && (*other)->account &&
            (*other)->account->uid == account->uid && strcmp((*other)->role, "user") == 0)
            return err_set(err, ERR_INVALID,
                           "uid %u is %s's, and two users of one uid could read each other's jobs",
                           account->uid, (*other)->name);
    return 0;
}

static int check_repeat(const Pb__TokenRecord *live, const Pb__CreateToken *request,
                        struct err *err)
{
    const Pb__Account *had = live->account, *asked = request->account;
    if (strcmp(live->role, request->role) != 0)
        return err_set(err, ERR_INVALID,
                       "%s already has a token with the role %s; revoke it, or choose another name",
                       live->name, live->role);
    if (had && asked && (had->uid != asked->uid || had->gid != asked->gid))
        return err_set(err, ERR_INVALID,
                       "%s already has a token, with uid %u and gid %u; revoke it first",
                       live->name, had->uid, had->gid);
    return 0;
}

static int create(struct master *master, const Pb__CreateToken *request, struct err *err)
{
    const struct tokens *tokens = &master->tokens;
    enum role role = role_of_name(request->role);
    if (token_name_check(request->name, err) < 0)
        return -1;
    if (!(role & ROLES_ISSUED))
        return err_set(err, ERR_INVALID, "unknown role");
    const Pb__TokenRecord *earlier = find(tokens, request->name);
    if (earlier && !earlier->has_revoked_ms)
        return check_repeat(earlier, request, err);

    Pb__TokenRecord record = PB__TOKEN_RECORD__INIT;
    record.name = request->name;
    record.role = request->role;
    record.created_ms = wall_clock_ms();
    record.account = earlier ? earlier->account : NULL;
    while (!record.serial)
        arc4random_buf(&record.serial, sizeof record.serial);
    Pb__Account allotted = PB__ACCOUNT__INIT;
    if (role == ROLE_USER) {
        if (request->account)
            record.account = request->account;
        else if (!record.account && allot_account(tokens, record.account = &allotted, err) < 0)
            return -1;
        if (check_account(tokens, record.name, record.account, err) < 0)
            return -1;
    }
    return save(master, &record, err);
}

void on_create_token(struct rpc_call *call)
{
    struct master *master = call->owner;
    const Pb__CreateToken *request = call->request;
    struct err err;
    if (create(master, request, &err) < 0) {
        rpc_fail(call, &err);
        return;
    }
    struct caller holder = { .role = role_of_name(request->role),
                             .serial = find(&master->tokens, request->name)->serial };
    (void)snprintf(holder.subject, sizeof holder.subject, "%s", request->name);
    struct token token = token_issue(&master->options->secret, &holder);
    Pb__CreateTokenReply reply = PB__CREATE_TOKEN_REPLY__INIT;
    reply.token = token.text;
    rpc_reply(call, &reply.base);
}

void on_list_tokens(struct rpc_call *call)
{
    const struct master *master = call->owner;
    Pb__TokenList reply = PB__TOKEN_LIST__INIT;
    reply.tokens = master->tokens.records.items;
    reply.n_tokens = master->tokens.records.count;
    rpc_reply(call, &reply.base);
}

void tokens_dismiss_revoked(struct master *master)
{
    VEC_EACH (job, &master->cluster.jobs) {
        const Pb__Submission *submission = (*job)->record->submission;
        const Pb__TokenRecord *token = find(&master->tokens, submission->user);
        if (job_has_named_user(submission) && token && token->has_revoked_ms)
            cluster_dismiss(&master->cluster, *job, "its user's token was revoked", now_ms());
    }
    master_act(master);
}

static int revoke_token(struct master *master, const char *name, struct err *err)
{
    const Pb__TokenRecord *found = find(&master->tokens, name);
    if (!found)
        return err_set(err, ERR_NOT_FOUND, "no token is named %.80s; `weft token list` shows them",
                       name);
    if (found->has_revoked_ms)
        return 0;
    Pb__TokenRecord record = *found;
    record.has_revoked_ms = true;
    record.revoked_ms = wall_clock_ms();
    rpc_wake_all(master->server); /* long polls are authenticated again */
    if (save(master, &record, err) < 0)
        return -1;
    tokens_dismiss_revoked(master);
    return 0;
}

void on_revoke_token(struct rpc_call *call)
{
    const Pb__RevokeToken *request = call->request;
    struct err err;
    rpc_finish(call, revoke_token(call->owner, request->name, &err), &err);
}
