/* The calls that an AppMaster answers. proto/task.proto describes them. */
#include "base/clock.h"
#include "worker/appmaster/shell.h"

static void on_next_task(struct rpc_call *call)
{
    struct app_master *master = call->owner;
    const Pb__NextTask *request = call->request;
    job_container_ready(&master->job, request, call->resumed, now_ms());
    app_master_act(master);
    Pb__Assignment *reply = job_assignment(&master->job, request, &call->arena);
    const Pb__AttemptId *attempt = reply->attempt;
    if (!attempt && !call->expired) {
        rpc_hold(call, request->container);
        return;
    }
    if (attempt && attempt->kind != PB__TASK_KIND__REDUCE)
        reply->split = attempt->kind == PB__TASK_KIND__MAP ? master->plan.splits[attempt->task]
                                                           : master->plan.sample;
    rpc_reply(call, &reply->base);
}

static void on_progress(struct rpc_call *call)
{
    struct app_master *master = call->owner;
    struct err err;
    int rc = job_take_progress(&master->job, call->request, now_ms())
                 ? 0
                 : err_set(&err, ERR_STALE, "the job has given this container back");
    app_master_act(master);
    rpc_finish(call, rc, &err);
}

static void on_get_map_outputs(struct rpc_call *call)
{
    struct app_master *master = call->owner;
    const Pb__GetMapOutputs *request = call->request;
    if (!call->resumed) {
        job_take_fetch_failures(&master->job, request, now_ms());
        app_master_act(master);
    }
    if (!job_has_map_outputs(&master->job, request) && !call->expired)
        rpc_hold(call, FINISHED_MAPS_TOPIC);
    else
        rpc_reply(call, &job_map_outputs(&master->job, request, &call->arena)->base);
}

static int authenticate(void *owner, const char *token, struct caller *caller, struct err *err)
{
    const struct app_master *master = owner;
    bool is_own = token_equal(token, master->context.launch->token) && token_parse(token, caller);
    return is_own ? 0 : token_refuse(err);
}

int app_master_serve_tasks(struct app_master *master, struct err *err)
{
    static const struct rpc_method methods[] = {
        { &pb__next_task__descriptor, ROLE_JOB, on_next_task },
        { &pb__progress__descriptor, ROLE_JOB, on_progress },
        { &pb__get_map_outputs__descriptor, ROLE_JOB, on_get_map_outputs },
    };
    const Pb__Launch *launch = master->context.launch;
    int fd = address_listen(launch->listen, &master->address, err);
    if (fd < 0)
        return -1;
    if (!address_is_unix(launch->listen))
        master->address = address_combine(launch->node->address, master->address.text);
    struct rpc_service service = {
        .methods = methods,
        .method_count = COUNT_OF(methods),
        .owner = master,
        .authenticate = authenticate,
        .key_secret = launch->token,
    };
    master->server = rpc_serve(master->loop, fd, &service, err);
    return master->server ? 0 : -1;
}
