/* An AppMaster's start, and its side of the conversation with the master. */
#include "base/clock.h"
#include "worker/appmaster/shell.h"
#include "worker/worker.h"

#define TICK_MS 50
#define MASTER_PATIENCE_MS (10 * 60 * 1000)

void app_master_act(struct app_master *master)
{
    struct job *job = &master->job;
    VEC_EACH (action, &job->actions) {
        switch (action->kind) {
        case JOB_PLAN:
            app_master_plan(master);
            break;
        case JOB_SLOT_CHANGED:
            rpc_wake(master->server, action->container);
            break;
        case JOB_MAP_FINISHED:
            rpc_wake(master->server, FINISHED_MAPS_TOPIC);
            break;
        case JOB_DEMAND_CHANGED:
            state_link_push(master->link);
            break;
        case JOB_END:
            app_master_end(master);
            break;
        }
    }
    job->actions.count = 0;
    app_master_write_journal(master);
}

static const ProtobufCMessage *describe(void *context, bool wait, struct arena *arena)
{
    struct app_master *master = context;
    Pb__Allocate *request = job_next_request(&master->job, wait, arena);
    request->address = master->address.text;
    request->report = app_master_report(master, false, arena);
    return &request->base;
}

static void on_allocation(void *context, const void *reply)
{
    struct app_master *master = context;
    master->heard_at = now_ms();
    job_take_allocation(&master->job, reply, master->heard_at);
    app_master_act(master);
}

static void on_no_allocation(void *context, const struct err *err)
{
    struct app_master *master = context;
    bool may_pass = err->kind == ERR_NETWORK && now_ms() - master->heard_at < MASTER_PATIENCE_MS;
    if (may_pass || master->job.ending)
        return;
    master->fatal = *err;
    (void)event_base_loopbreak(master->loop);
}

static void on_tick(void *context)
{
    struct app_master *master = context;
    master->journal.started = true; /* a job that is over by now had no use for one */
    job_tick(&master->job, now_ms());
    state_link_set_pace(master->link, job_pace_ms(&master->job));
    app_master_act(master);
    app_master_send_attempts(master);
}

int app_master_run(struct err *err)
{
    static struct app_master master;
    if (container_enter(&master.context, err) < 0)
        return -1;
    master.loop = loop_new();
    master.started_at = master.heard_at = master.timeline.sent_at = now_ms();
    master.mask = mask_of_job(master.context.spec);
    const Pb__Launch *launch = master.context.launch;
    job_init(&master.job, master.context.job, launch->container->epoch, launch->node->id, now_ms());
    master.master = container_master_peer(&master.context);
    if (app_master_serve_tasks(&master, err) < 0)
        return -1;
    struct state_link_owner owner = { &master, &pb__allocation__descriptor, describe, on_allocation,
                                      on_no_allocation };
    master.link = state_link_start(master.loop, &master.master, &owner);
    loop_every(master.loop, TICK_MS, on_tick, &master);
    (void)event_base_dispatch(master.loop);
    return err_forward(err, &master.fatal);
}
