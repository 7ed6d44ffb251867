/* An AppMaster's start, and its side of the conversation with the master. */
#include "base/clock.h"
#include "base/task_memory.h"
#include "storage/storage.h"
#include "worker/appmaster/shell.h"
#include "worker/worker.h"

#define TICK_MS 100
#define MASTER_PATIENCE_MS (10 * 60 * 1000)

void app_master_act(struct app_master *master)
{
    struct job *job = &master->job;
    VEC_EACH (action, &job->actions) {
        switch (action->kind) {
        case JOB_SLOT_CHANGED:
            rpc_wake(master->server, action->container);
            break;
        case JOB_MAP_FINISHED:
            rpc_wake(master->server, FINISHED_MAPS_TOPIC);
            break;
        case JOB_DEMAND_CHANGED:
            state_link_push(master->link);
            break;
        }
    }
    job->actions.count = 0;
    /* What attempts wrote is removed only when none of them is left to write more. */
    if (job->outcome == JOB_TASKS_DONE || (job->outcome != JOB_RUNNING && !job->slots.count))
        app_master_end(master, NULL, job->cause);
}

static int plan_job(struct app_master *master, uint32_t cluster_slots, struct err *err)
{
    struct container_context *context = &master->context;
    const struct settings *settings = &context->settings;
    const char *staging = context->spec->staging;
    if (storage_of(staging)->check_staging(staging, err) < 0)
        return err_wrap(err, "worker %s", context->launch->node->name);
    master->planned_slots =
        context->spec->replay ? context->spec->replay->planned_slots : cluster_slots;
    if (job_plan_make(&master->plan, context->spec, settings, master->planned_slots,
                      &context->arena, err) < 0)
        return -1;
    struct job_config config = {
        .id = context->job,
        .epoch = context->launch->container->epoch,
        .tasks = { [PB__TASK_KIND__MAP] = (uint32_t)master->plan.n_splits,
                   [PB__TASK_KIND__REDUCE] = master->plan.reduces,
                   [PB__TASK_KIND__SAMPLE] = master->plan.sample != NULL },
        .slow_start = settings_fraction(settings, SETTING_SLOW_START),
    };
    for (Pb__TaskKind kind = 0; kind < TASK_KINDS; kind++) {
        config.memory_mb[kind] = task_memory_mb(settings, kind);
        config.max_attempts[kind] = (uint32_t)settings_integer(
            settings,
            kind == PB__TASK_KIND__REDUCE ? SETTING_REDUCE_MAX_ATTEMPTS : SETTING_MAP_MAX_ATTEMPTS);
    }
    job_init(&master->job, &config);
    master->planned = true;
    return 0;
}

static const ProtobufCMessage *describe(void *context, bool wait, struct arena *arena)
{
    struct app_master *master = context;
    Pb__Allocate *request = message_new(arena, &pb__allocate__descriptor);
    request->job = (char *)master->context.job;
    request->epoch = master->context.launch->container->epoch;
    request->wait = wait;
    request->sequence = ++master->sequence;
    request->seen_version = master->seen_version;
    request->address = master->address.text;
    if (master->planned) {
        job_describe_demand(&master->job, request, arena);
        request->report = app_master_report(master, arena);
    }
    return &request->base;
}

static void on_allocation(void *context, const void *reply)
{
    struct app_master *master = context;
    const Pb__Allocation *allocation = reply;
    master->heard_at = now_ms();
    if (allocation->version <= master->seen_version)
        return;
    master->seen_version = allocation->version;
    if (master->ending)
        return;
    struct err err;
    bool running = allocation->state == PB__JOB_STATE__RUNNING;
    if (!master->planned && !running) {
        app_master_end(master, allocation->commit, NULL);
    } else if (!master->planned && plan_job(master, allocation->cluster_slots, &err) < 0) {
        app_master_end(master, NULL, err.text);
    } else {
        if (!running)
            job_stop(&master->job);
        job_take_allocation(&master->job, allocation, now_ms());
        app_master_act(master);
    }
}

static void on_no_allocation(void *context, const struct err *err)
{
    struct app_master *master = context;
    bool may_pass = err->kind == ERR_NETWORK && now_ms() - master->heard_at < MASTER_PATIENCE_MS;
    if (may_pass || master->ending)
        return;
    master->fatal = *err;
    (void)event_base_loopbreak(master->loop);
}

static void on_tick(void *context)
{
    struct app_master *master = context;
    if (!master->planned)
        return;
    job_tick(&master->job, now_ms());
    app_master_act(master);
}

int app_master_run(struct err *err)
{
    static struct app_master master;
    if (container_enter(&master.context, err) < 0)
        return -1;
    master.loop = loop_new();
    master.heard_at = now_ms();
    master.master = container_cluster_peer(&master.context, master.context.launch->master);
    if (app_master_serve_tasks(&master, err) < 0)
        return -1;
    struct state_link_owner owner = { &master, &pb__allocation__descriptor, describe, on_allocation,
                                      on_no_allocation };
    master.link = state_link_start(master.loop, &master.master, &owner);
    loop_every(master.loop, TICK_MS, on_tick, &master);
    (void)event_base_dispatch(master.loop);
    return err_forward(err, &master.fatal);
}
