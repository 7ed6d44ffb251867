/* The calls that an AppMaster answers. proto/task.proto describes them. */
#include "base/clock.h"
#include "worker/appmaster/shell.h"

static void on_next_task(struct rpc_call *call)
{
    struct app_master *master = call->owner;
    const Pb__NextTask *request = call->request;
    struct job *job = &master->job;
    const struct slot *slot = NULL;
    /* A container can call before the news of its own grant has arrived. */
    if (master->planned) {
        job_container_ready(job, request, now_ms());
        app_master_act(master);
        slot = job_find_slot(job, request->container);
    }
    bool has_task = slot && slot->state == SLOT_BUSY;
    if (!has_task && !call->expired) {
        rpc_hold(call, request->container);
        return;
    }
    Pb__Assignment reply = PB__ASSIGNMENT__INIT;
    Pb__AttemptId attempt;
    if (has_task) {
        attempt = attempt_id_message(slot->attempt);
        reply.attempt = &attempt;
        reply.maps = (uint32_t)master->plan.n_splits;
        reply.reduces = master->plan.reduces;
        reply.split = attempt.kind == PB__TASK_KIND__MAP      ? master->plan.splits[attempt.task]
                      : attempt.kind == PB__TASK_KIND__SAMPLE ? master->plan.sample
                                                              : NULL;
        reply.boundaries = job->boundaries;
        reply.n_boundaries = request->has_boundaries ? 0 : job->n_boundaries;
    }
    rpc_reply(call, &reply.base);
}

static void on_progress(struct rpc_call *call)
{
    struct app_master *master = call->owner;
    job_take_progress(&master->job, call->request, now_ms());
    rpc_reply(call, NULL);
}

static void on_get_map_outputs(struct rpc_call *call)
{
    struct app_master *master = call->owner;
    const Pb__GetMapOutputs *request = call->request;
    if (master->planned && request->n_failures && !call->resumed) {
        job_take_fetch_failures(&master->job, request, now_ms());
        app_master_act(master);
    }
    if (request->next >= master->job.finished_maps.count && !call->expired)
        rpc_hold(call, FINISHED_MAPS_TOPIC);
    else
        rpc_reply(call, &job_map_outputs(&master->job, request->next, &call->arena)->base);
}

int app_master_serve_tasks(struct app_master *master, struct err *err)
{
    static const struct rpc_method methods[] = {
        { &pb__next_task__descriptor, ROLE_JOB, on_next_task, NULL },
        { &pb__progress__descriptor, ROLE_JOB, on_progress, NULL },
        { &pb__get_map_outputs__descriptor, ROLE_JOB, on_get_map_outputs, NULL },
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
        .job_token = launch->token,
    };
    master->server = rpc_serve(master->loop, fd, &service, err);
    return master->server ? 0 : -1;
}
