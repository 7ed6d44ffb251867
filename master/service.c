/* The calls that the master answers. proto/master.proto describes them. */
#include "base/clock.h"
#include "master/shell.h"
#include "proto/history.pb-c.h"

struct cluster_job *job_for(struct rpc_call *call, const char *id)
{
    struct master *master = call->owner;
    struct err err;
    struct cluster_job *job = master_find_job(master, id, &err);
    if (!job)
        rpc_fail(call, &err);
    return job;
}

static void act_and_finish(struct rpc_call *call, int rc, const struct err *err)
{
    master_act(call->owner);
    rpc_finish(call, rc, err);
}

static void on_new_job(struct rpc_call *call)
{
    struct master *master = call->owner;
    const Pb__NewJob *request = call->request;
    struct id_text id;
    struct err err;
    Pb__NewJobReply reply = PB__NEW_JOB_REPLY__INIT;
    if (access_user_account(call, &reply.account, &err) < 0 ||
        cluster_name_job(&master->cluster, request, &id, &err) < 0 ||
        staging_create(&master->staging, id.text, reply.account ? call->caller.subject : NULL,
                       &err) < 0) {
        rpc_fail(call, &err);
        return;
    }
    reply.job = id.text;
    rpc_reply(call, &reply.base);
}

static void on_upload(struct rpc_call *call)
{
    struct master *master = call->owner;
    const Pb__Upload *request = call->request;
    struct err err;
    int rc = access_check_upload(call, request->job, &err) < 0
                 ? -1
                 : staging_write(&master->staging, request, &err);
    rpc_finish(call, rc, &err);
}

static void on_submit(struct rpc_call *call)
{
    struct master *master = call->owner;
    const Pb__Submit *request = call->request;
    struct err err;
    const Pb__Submission *submission = access_vet_submission(call, request->submission, &err);
    if (!submission) {
        rpc_fail(call, &err);
        return;
    }
    int rc = 0;
    if (!master_find_job(master, submission->job, &err)) /* or the call is a repeat */
        rc = err.kind == ERR_NOT_FOUND ? staging_seal(&master->staging, submission, &err) : -1;
    if (rc == 0)
        cluster_submit(&master->cluster, submission, now_ms());
    act_and_finish(call, rc, &err);
}

static void on_get_job(struct rpc_call *call)
{
    struct master *master = call->owner;
    const Pb__GetJob *request = call->request;
    const struct cluster_job *job = job_for(call, request->job);
    if (!job)
        return;
    if (request->wait && !call->expired && job->status_version <= request->seen_version) {
        rpc_hold(call, status_topic(job));
        return;
    }
    Pb__JobStatus *status = cluster_job_status(&master->cluster, job, &call->arena);
    access_trim_status(call, status);
    status->status_url = (char *)master->options->status.url;
    rpc_reply(call, &status->base);
}

static void on_kill_job(struct rpc_call *call)
{
    struct master *master = call->owner;
    const Pb__KillJob *request = call->request;
    struct cluster_job *job = job_for(call, request->job);
    struct err err;
    if (job)
        act_and_finish(call, cluster_kill(&master->cluster, job, request->cause, now_ms(), &err),
                       &err);
}

static void on_list_nodes(struct rpc_call *call)
{
    struct master *master = call->owner;
    rpc_reply(call, &cluster_node_list(&master->cluster, &call->arena)->base);
}

static void reply_with_orders(struct rpc_call *call, Pb__NodeOrders *orders)
{
    access_add_job_tokens(call, orders);
    rpc_reply(call, &orders->base);
}

static void on_drain_node(struct rpc_call *call)
{
    struct master *master = call->owner;
    const Pb__DrainNode *request = call->request;
    struct err err;
    Pb__NodeList *list = cluster_drain(&master->cluster, request, now_ms(), &call->arena, &err);
    master_act(master);
    if (!list)
        rpc_fail(call, &err);
    else if (request->n_awaited && (list->n_nodes || list->partial) && !call->expired)
        rpc_hold(call, departure_topic(&master->cluster));
    else
        rpc_reply(call, &list->base);
}

static void on_heartbeat(struct rpc_call *call)
{
    struct master *master = call->owner;
    const Pb__Heartbeat *heartbeat = call->request;
    if (!call->resumed) {
        if (heartbeat->wait)
            rpc_watch_caller(call, (struct rpc_tag){ heartbeat->node->id, heartbeat->sequence });
        cluster_heartbeat(&master->cluster, heartbeat, now_ms());
        master_act(master);
    }
    const struct node *node = cluster_find_node(&master->cluster, heartbeat->node->id);
    struct err err;
    if (!node)
        rpc_finish(call, err_set(&err, ERR_STALE, "this worker was taken for lost"), &err);
    else if (heartbeat->wait && !call->expired && node->version <= heartbeat->seen_version)
        rpc_hold(call, node->info->id);
    else
        reply_with_orders(call, cluster_orders(node, &call->arena));
}

static void on_worker_hang_up(void *owner, struct rpc_tag poll)
{
    struct master *master = owner;
    cluster_hang_up(&master->cluster, poll.caller, poll.sequence, now_ms());
    master_act(master);
}

void reply_with_piece(struct rpc_call *call, int rc, struct buf *piece, const struct err *err)
{
    Pb__DownloadReply reply = PB__DOWNLOAD_REPLY__INIT;
    reply.data = field_of_slice(buf_slice(piece));
    if (rc < 0)
        rpc_fail(call, err);
    else
        rpc_reply(call, &reply.base);
    buf_free(piece);
}

static void on_download(struct rpc_call *call)
{
    struct master *master = call->owner;
    struct buf piece = { 0 };
    struct err err;
    reply_with_piece(call, staging_read(&master->staging, call->request, &piece, &err), &piece,
                     &err);
}

static void on_allocate(struct rpc_call *call)
{
    struct master *master = call->owner;
    const Pb__Allocate *request = call->request;
    struct cluster_job *job = job_for(call, request->job);
    if (!job)
        return;
    struct err err;
    int rc = call->resumed ? cluster_check_app_master(job, request->epoch, &err)
                           : cluster_allocate(&master->cluster, job, request, now_ms(), &err);
    master_act(master);
    if (rc < 0)
        rpc_fail(call, &err);
    else if (request->wait && !call->expired && job->allocation_version <= request->seen_version)
        rpc_hold(call, allocation_topic(job));
    else
        rpc_reply(call, &cluster_allocation(&master->cluster, job, &call->arena)->base);
}

static void on_commit(struct rpc_call *call)
{
    struct master *master = call->owner;
    const Pb__Commit *request = call->request;
    struct cluster_job *job = job_for(call, request->job);
    struct err err;
    if (!job)
        return;
    timeline_take(master, job, request->attempts);
    act_and_finish(call, cluster_commit(&master->cluster, job, request, now_ms(), &err), &err);
}

static void on_published(struct rpc_call *call)
{
    struct master *master = call->owner;
    const Pb__Published *request = call->request;
    struct cluster_job *job = job_for(call, request->job);
    struct err err;
    if (job)
        act_and_finish(call, cluster_published(&master->cluster, job, request, now_ms(), &err),
                       &err);
}

static void on_abort(struct rpc_call *call)
{
    struct master *master = call->owner;
    const Pb__Abort *request = call->request;
    struct cluster_job *job = job_for(call, request->job);
    struct err err;
    if (!job)
        return;
    timeline_take(master, job, request->attempts);
    act_and_finish(call, cluster_abort(&master->cluster, job, request, now_ms(), &err), &err);
}

static void on_unregister(struct rpc_call *call)
{
    struct master *master = call->owner;
    const Pb__Unregister *request = call->request;
    struct cluster_job *job = job_for(call, request->job);
    struct err err;
    if (job)
        act_and_finish(call, cluster_unregister(&master->cluster, job, request, now_ms(), &err),
                       &err);
}

static int authenticate(void *master, const char *token, struct caller *caller, struct err *err)
{
    return master_authenticate(master, token, caller, err);
}

int master_serve_calls(struct master *master, struct err *err)
{
    static const struct rpc_method methods[] = {
        { &pb__heartbeat__descriptor, ROLE_WORKER, on_heartbeat },
        { &pb__download__descriptor, ROLE_WORKER, on_download },
        { &pb__allocate__descriptor, ROLE_JOB, on_allocate },
        { &pb__commit__descriptor, ROLE_JOB, on_commit },
        { &pb__published__descriptor, ROLE_JOB, on_published },
        { &pb__abort__descriptor, ROLE_JOB, on_abort },
        { &pb__unregister__descriptor, ROLE_JOB, on_unregister },
        { &pb__save_log__descriptor, ROLE_JOB, on_save_log },
        { &pb__save_attempts__descriptor, ROLE_JOB, on_save_attempts },
        { &pb__get_timeline__descriptor, ROLES_THAT_READ, on_get_timeline },
        { &pb__get_settings__descriptor, ROLES_THAT_READ, on_get_settings },
        { &pb__new_link__descriptor, ROLES_THAT_READ, on_new_link },
        { &pb__list_history__descriptor, ROLES_THAT_READ, on_list_history },
        { &pb__read_history__descriptor, ROLES_THAT_READ, on_read_history },
        { &pb__new_job__descriptor, ROLES_THAT_SUBMIT, on_new_job },
        { &pb__upload__descriptor, ROLES_THAT_SUBMIT, on_upload },
        { &pb__submit__descriptor, ROLES_THAT_SUBMIT, on_submit },
        { &pb__get_job__descriptor, ROLES_THAT_READ, on_get_job },
        { &pb__list_jobs__descriptor, ROLES_THAT_READ, on_list_jobs },
        { &pb__kill_job__descriptor, ROLES_THAT_SUBMIT, on_kill_job },
        { &pb__list_nodes__descriptor, ROLES_THAT_READ, on_list_nodes },
        { &pb__drain_node__descriptor, ROLE_OPERATOR, on_drain_node },
        { &pb__create_token__descriptor, ROLE_OPERATOR, on_create_token },
        { &pb__list_tokens__descriptor, ROLE_OPERATOR, on_list_tokens },
        { &pb__revoke_token__descriptor, ROLE_OPERATOR, on_revoke_token },
    };
    struct rpc_service service = {
        .methods = methods,
        .method_count = COUNT_OF(methods),
        .owner = master,
        .hang_up = on_worker_hang_up,
        .authenticate = authenticate,
        .admit_to_job = access_admit_to_job,
        .key_secret = master->options->secret.text,
    };
    master->server = rpc_serve(master->loop, master->options->listen_fd, &service, err);
    return master->server ? 0 : -1;
}
