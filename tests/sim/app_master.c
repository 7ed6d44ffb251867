/* Stands for an AppMaster's shell. */
#include "tests/sim/invariants.h"
#include "tests/sim/storage.h"
#include "tests/sim/worker.h"
#include "worker/appmaster/core/journal.h"

#define TICK_MS 100
#define FINISHED_MAPS_TOPIC 0

struct sim_app_master {
    struct sim_container container;
    char *address;
    struct link link;
    struct job job;
    data_places places;
    struct ending ending;
    bool writing;
};

static struct sim_app_master *app_master_of(struct process *process)
{
    return CONTAINER_OF(process, struct sim_app_master, container.process);
}

static uint64_t now_of(const struct sim_app_master *master)
{
    return clock_of(&master->container.process);
}

struct process *const *app_master_at(const char *address)
{
    return &app_master_of(world.processes.items[strtoul(address, NULL, 10)])->container.address;
}

static void take_step(void *context);

static void on_step_done(void *context, const void *reply, const struct err *err)
{
    (void)reply;
    static const char *const names[] = {
        [END_GATHER] = "gather",   [END_PUBLISH] = "publish",       [END_WITHDRAW] = "withdraw",
        [END_DISCARD] = "discard", [END_COMMIT] = "Commit",         [END_PUBLISHED] = "Published",
        [END_ABORT] = "Abort",     [END_UNREGISTER] = "Unregister",
    };
    struct sim_app_master *master = context;
    struct process *process = &master->container.process;
    enum ending_step step = master->ending.step;
    trace(process, "%s: %s", names[step], err ? err->text : "done");
    ending_advance(&master->ending, err);
    after(process, master->ending.step == step ? 100 : random_delay(300), take_step, master);
    faults_at_step(master->container.job, master->ending.step);
}

static void take_step(void *context)
{
    struct sim_app_master *master = context;
    struct sim_container *container = &master->container;
    struct ending *ending = &master->ending;
    const ProtobufCMessage *request = ending_request(ending, &world.arena);
    struct err err;
    if (ending->step >= END_FINISHED)
        sim_container_exit(container, ending->step == END_QUIT ? ending->why.text : "finished");
    else if (request)
        call_start((struct call){ &container->process, &world.machines[0].daemon, request,
                                  on_step_done, master, 0 });
    else if (sim_use_storage(container->job, container->process.machine, ending, &err) < 0)
        on_step_done(master, NULL, &err);
    else
        on_step_done(master, NULL, NULL);
}

static void write_journal(void *context)
{
    struct sim_app_master *master = context;
    struct sim_container *container = &master->container;
    struct err unseen;
    if (sim_check_staging(container->job, container->process.machine, &unseen) == 0)
        buf_append(&container->job->journals[master->job.epoch], buf_slice(&master->job.journal));
    master->job.journal.size = 0;
    master->writing = false;
}

static void plan(void *context);

static void act(struct sim_app_master *master)
{
    struct process *process = &master->container.process;
    struct job *job = &master->job;
    bool ends = false;
    VEC_EACH (action, &job->actions) {
        if (action->kind == JOB_PLAN)
            after(process, random_delay(2000), plan, master);
        else if (action->kind == JOB_DEMAND_CHANGED)
            link_push(&master->link);
        else if (action->kind == JOB_END)
            ends = true;
        else
            requests_wake(process, action->kind == JOB_SLOT_CHANGED ? action->container
                                                                    : FINISHED_MAPS_TOPIC);
    }
    job->actions.count = 0;
    check_job_core(job);
    if (!master->container.job->first_task_at && job->counters.values[COUNTER_LAUNCHED_MAPS])
        master->container.job->first_task_at = world.now;
    if (job->journal.size && !master->writing) {
        master->writing = true;
        after(process, random_delay(300), write_journal, master);
    }
    if (ends) {
        ending_begin(&master->ending, job, job->planned ? job_report(job, &world.arena) : NULL);
        after(process, random_delay(300), take_step, master);
        faults_at_step(master->container.job, master->ending.step);
    }
}

static bool part_exists(void *context, const Pb__TaskResult *result)
{
    const struct sim_job *job = context;
    return sim_find_part(job, attempt_name(job->id.text, attempt_id_of(result->attempt)).text);
}

static struct job_config configure(const struct job_script *script, const Pb__JournalPlan *plan)
{
    struct phase_config any = { 0,
                                1 + script->extra_cores,
                                TASK_MB,
                                script->max_attempts,
                                script->max_failed_percent,
                                script->speculative };
    struct job_config config = { { any, any, any }, script->slow_start };
    config.phases[PB__TASK_KIND__MAP].tasks = plan->maps;
    config.phases[PB__TASK_KIND__SAMPLE].tasks = plan->samples;
    config.phases[PB__TASK_KIND__REDUCE].tasks = plan->reduces;
    config.phases[PB__TASK_KIND__REDUCE].memory_mb *= 1 + script->large;
    return config;
}

static data_places place_input(struct sim_app_master *master, uint32_t maps)
{
    for (size_t i = world.workers; i > 0; i--)
        vec_push(&master->places,
                 (struct data_place){ .worker = worker_on(&world.machines[i])->info.name });
    VEC_EACH (place, &master->places)
        for (size_t i = (size_t)(place - master->places.items); i < maps; i += world.workers)
            vec_push(&place->maps, (uint32_t)i);
    return master->places;
}

static void plan(void *context)
{
    struct sim_app_master *master = context;
    struct sim_job *job = master->container.job;
    struct err err;
    if (sim_check_staging(job, master->container.process.machine, &err) < 0) {
        job_cannot_start(&master->job, &err, now_of(master));
        act(master);
        return;
    }
    struct slice earlier = SLICE_EMPTY;
    const Pb__JournalPlan *inherited = NULL;
    for (uint32_t epoch = master->job.epoch; !inherited && --epoch;)
        inherited = journal_plan(earlier = buf_slice(&job->journals[epoch]), &world.arena);
    Pb__JournalPlan made = PB__JOURNAL_PLAN__INIT;
    made.cluster_slots = inherited ? inherited->cluster_slots : master->job.cluster_slots;
    made.maps = job->script.maps + (job->script.elastic ? made.cluster_slots % 3 : 0);
    made.reduces = job->script.reduces;
    made.samples = job->script.sampled;
    struct buf journal = { 0 };
    journal_inherit(&journal, &made, earlier, part_exists, job);
    struct job_config config = configure(&job->script, &made);
    if (job->script.local)
        config.places = place_input(master, made.maps);
    job_start(&master->job, &config, &journal, now_of(master));
    trace(&master->container.process, "plans %u maps and %u reducers, and keeps %d tasks",
          made.maps, made.reduces, (int)master->job.counters.values[COUNTER_RECOVERED_TASKS]);
    act(master);
}

static const ProtobufCMessage *describe(struct link *link, bool wait)
{
    struct sim_app_master *master = CONTAINER_OF(link, struct sim_app_master, link);
    Pb__Allocate *request = job_next_request(&master->job, wait, &world.arena);
    request->address = master->address;
    /* Reports are large, and until the job ends they decide nothing. */
    if (master->job.planned && one_in(16))
        request->report = job_report(&master->job, &world.arena);
    return &request->base;
}

static void on_allocation(struct link *link, const void *reply, const struct err *err)
{
    struct sim_app_master *master = CONTAINER_OF(link, struct sim_app_master, link);
    if (reply) {
        job_take_allocation(&master->job, reply, now_of(master));
        act(master);
    } else if (err->kind != ERR_NETWORK && !master->job.ending) {
        sim_container_exit(&master->container, err->text);
    }
}

static void on_next_task(struct sim_app_master *master, struct request *request)
{
    const Pb__NextTask *next = request->message;
    job_container_ready(&master->job, next, request->resumed, now_of(master));
    act(master);
    if (!request->server->alive)
        return;
    const Pb__Assignment *assignment = job_assignment(&master->job, next, &world.arena);
    if (assignment->attempt || request->expired)
        request_reply(request, &assignment->base);
    else
        request_hold(request, next->container);
}

static void serve(struct request *request)
{
    static const struct err unwanted = { ERR_STALE, 0, "the AppMaster has given it back" };
    struct sim_app_master *master = app_master_of(request->server);
    struct job *job = &master->job;
    if (request_is(request, &pb__next_task__descriptor)) {
        on_next_task(master, request);
        return;
    }
    if (request_is(request, &pb__progress__descriptor)) {
        bool wanted = job_take_progress(job, request->message, now_of(master));
        request_finish(request, wanted ? 0 : -1, &unwanted);
    } else {
        const Pb__GetMapOutputs *poll = request->message;
        if (!request->resumed)
            job_take_fetch_failures(job, poll, now_of(master));
        if (!job_has_map_outputs(job, poll) && !request->expired)
            request_hold(request, FINISHED_MAPS_TOPIC);
        else
            request_reply(request, &job_map_outputs(job, poll, &world.arena)->base);
    }
    act(master);
}

static void tick(void *context)
{
    struct sim_app_master *master = context;
    job_tick(&master->job, now_of(master));
    act(master);
    after(&master->container.process, TICK_MS, tick, master);
}

static void release(struct process *process)
{
    VEC_EACH (place, &app_master_of(process)->places)
        vec_free(&place->maps);
    vec_free(&app_master_of(process)->places);
    job_free(&app_master_of(process)->job);
    ending_free(&app_master_of(process)->ending);
}

struct sim_container *sim_app_master_new(void)
{
    return &sim_new(struct sim_app_master)->container;
}

void sim_app_master_run(struct sim_container *container)
{
    struct process *process = &container->process;
    struct sim_app_master *master = app_master_of(process);
    check_app_master_start(container->job, container->order->epoch);
    container->job->app_master = process;
    process->serve = serve;
    process->release = release;
    master->address = arena_printf(&world.arena, "%zu", world.processes.count - 1);
    job_init(&master->job, container->job->id.text, container->order->epoch,
             container->worker->info.id, now_of(master));
    master->link = (struct link){ .owner = process, describe, on_allocation };
    link_start(&master->link);
    after(process, TICK_MS, tick, master);
}
