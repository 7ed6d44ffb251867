#include "master/access.h"

#include "base/account.h"
#include "base/job_status.h"
#include "master/shell.h"

#define MOST_NAME_BYTES (4 * KIB) /* lists of jobs carry names and paths */
#define RESERVED_BYTES (64 * MIB)

static int check_current(const struct master *master, const struct caller *caller, struct err *err)
{
    if (caller->serial || caller->role == ROLE_USER)
        return tokens_find_live(&master->tokens, caller)
                   ? 0
                   : err_set(err, ERR_DENIED, "the token of %s has been revoked", caller->subject);
    if (caller->role != ROLE_JOB)
        return 0;
    const struct cluster_job *job = cluster_find_job(&master->cluster, caller->subject);
    if (job && !job_state_is_final(job->record->state))
        return 0;
    return err_set(err, ERR_DENIED, "%s has ended, and its token with it", caller->subject);
}

int master_authenticate(const struct master *master, const char *bearer, struct caller *caller,
                        struct err *err)
{
    if (!token_verify(&master->options->secret, bearer, caller))
        return token_refuse(err);
    return check_current(master, caller, err);
}

bool master_caller_is_current(const struct master *master, const struct caller *caller)
{
    struct err why_not;
    return check_current(master, caller, &why_not) == 0;
}

/* An operator's job has the name of a Unix account, which a user's token may share. */
bool caller_may_control_job(const struct caller *caller, const Pb__Submission *job)
{
    return caller->role == ROLE_OPERATOR || (caller->role == ROLE_USER && job_has_named_user(job) &&
                                             strcmp(job->user, caller->subject) == 0);
}

bool caller_may_read_job(const struct caller *caller, const Pb__Submission *job)
{
    return caller->role == ROLE_MONITOR || caller_may_control_job(caller, job);
}

int access_admit_to_job(const struct rpc_call *call, const char *id, struct err *err)
{
    struct master *master = call->owner;
    const struct caller *caller = &call->caller;
    if (caller->role != ROLE_USER)
        return 0;
    const struct cluster_job *job = master_find_job(master, id, err);
    if (!job && err->kind != ERR_NOT_FOUND)
        return -1;
    if (job ? caller_may_control_job(caller, job->record->submission)
            : staging_is_claimed_by(&master->staging, id, caller->subject))
        return 0;
    return err_set(err, ERR_DENIED, "%.80s is not a job of %s; `weft job list` shows those", id,
                   caller->subject);
}

static Pb__Account *account_of_user(struct rpc_call *call)
{
    const struct master *master = call->owner;
    const Pb__TokenRecord *token = tokens_find_live(&master->tokens, &call->caller);
    Pb__Account *account = message_clone(&call->arena, &token->account->base);
    account->has_named = account->named = true;
    return account;
}

int access_user_account(struct rpc_call *call, Pb__Account **account, struct err *err)
{
    const struct cluster *cluster = &((const struct master *)call->owner)->cluster;
    *account = call->caller.role == ROLE_USER ? account_of_user(call) : NULL;
    bool can_run = !*account || !cluster->nodes.count;
    VEC_EACH (node, &cluster->nodes)
        can_run |= (*node)->info->switches_user;
    if (can_run)
        return 0;
    return err_set(
        err, ERR_INVALID,
        "no worker can switch user, and a job of %s may only run under its own uid; start "
        "workers as root, or with CAP_SETUID, CAP_SETGID and CAP_KILL",
        call->caller.subject);
}

int access_check_upload(const struct rpc_call *call, const char *job, struct err *err)
{
    if (cluster_find_job(&((const struct master *)call->owner)->cluster, job))
        return err_set(err, ERR_STALE, "%s has been submitted, so its files cannot change", job);
    if (call->caller.role != ROLE_USER || master_free_bytes(call->owner) > RESERVED_BYTES)
        return 0;
    return err_set(err, ERR_NO_SPACE,
                   "the master's disk has less than %d MB free, so it takes no user's files",
                   (int)(RESERVED_BYTES / MIB));
}

static int check_names(const Pb__Submission *job, struct err *err)
{
    const char *const names[][2] = {
        { "name", job->name },
        { "queue", job->queue },
        { "output", job->output },
        { "staging place", job->staging },
        { "description's name", job->spec->name },
        { "access file's name", job->s3_access ? job->s3_access->name : "" },
    };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strlen(names[i][1]) > MOST_NAME_BYTES)
            return err_set(err, ERR_INVALID, "a job's %s is limited to %d bytes", names[i][0],
                           (int)MOST_NAME_BYTES);
    return 0;
}

Pb__Submission *access_vet_submission(struct rpc_call *call, const Pb__Submission *claimed,
                                      struct err *err)
{
    if (access_admit_to_job(call, claimed->job, err) < 0 || check_names(claimed, err) < 0)
        return NULL;
    Pb__Submission *submission = message_clone(&call->arena, &claimed->base);
    if (call->caller.role == ROLE_USER) {
        submission->user = call->caller.subject;
        submission->account = account_of_user(call);
        submission->account->has_umask = claimed->account && claimed->account->has_umask;
        submission->account->umask = claimed->account ? claimed->account->umask : 0;
    } else if (submission->account) {
        submission->account->has_named = submission->account->named = false;
    }
    return submission;
}

void access_trim_status(struct rpc_call *call, Pb__JobStatus *status)
{
    if (caller_may_control_job(&call->caller, status->record->submission))
        return;
    status->record = message_clone(&call->arena, &status->record->base);
    status->record->submission->staging = "";
}

void access_add_job_tokens(struct rpc_call *call, Pb__NodeOrders *orders)
{
    const struct master *master = call->owner;
    for (size_t i = 0; i < orders->n_jobs; i++) {
        struct token token = token_make(&master->options->secret, ROLE_JOB, orders->jobs[i]->job);
        message_append(&call->arena, orders, job_tokens, arena_strdup(&call->arena, token.text));
    }
}
