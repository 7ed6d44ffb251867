/* Stands for the master's shell and its store. */
#include "base/job_status.h"
#include "tests/sim/invariants.h"
#include "tests/sim/network.h"

#define TICK_MS 250

struct sim_master {
    struct process process;
    struct cluster cluster;
    uint64_t core_ms[QUEUES]; /* at the last tick */
};

static struct sim_master *master_of(struct process *process)
{
    return CONTAINER_OF(process, struct sim_master, process);
}

/* Not a pointer, so that a run does not depend on where memory is. */
static uint64_t allocation_topic(const struct cluster_job *job)
{
    return (uint64_t)(sim_job_named(job->id.text) - world.jobs);
}

static void store(struct process *master, const Pb__JobRecord *record)
{
    struct sim_job *job = sim_job_named(record->submission->job);
    trace(master, "stores %s as %s, epoch %u%s%s", job->client->name, job_state_name(record->state),
          record->epoch, record->cause ? ": " : "", record->cause ? record->cause : "");
    check_record(job, record);
    job->stored = message_clone(&world.arena, &record->base);
    if (job_state_is_final(record->state) && !job->ended_at)
        job->ended_at = world.now;
}

static void act(struct sim_master *master)
{
    struct process *process = &master->process;
    VEC_EACH (action, &master->cluster.actions) {
        if (action->kind == ACT_SAVE_JOB)
            store(process, action->job->record);
        else if (action->kind == ACT_NEW_ALLOCATION)
            requests_wake(process, allocation_topic(action->job));
        else if (action->kind == ACT_NEW_ORDERS)
            requests_wake(process, action->node);
        else if (action->kind == ACT_NODE_JOINED || action->kind == ACT_NODE_LOST)
            trace(process, "%s %s", action->kind == ACT_NODE_LOST ? "loses" : "is joined by",
                  action->node_name.text);
        world.workers_lost += action->kind == ACT_NODE_LOST;
    }
    master->cluster.actions.count = 0;
    check_cluster(&master->cluster);
}

static void on_heartbeat(struct sim_master *master, struct request *request)
{
    const Pb__Heartbeat *heartbeat = request->message;
    if (!request->resumed)
        cluster_heartbeat(&master->cluster, heartbeat, clock_of(&master->process));
    act(master);
    const struct node *node = cluster_find_node(&master->cluster, heartbeat->node->id);
    struct err err;
    if (!node)
        request_finish(request, err_set(&err, ERR_STALE, "taken for lost"), &err);
    else if (heartbeat->wait && !request->expired && node->version <= heartbeat->seen_version)
        request_hold(request, node->info->id);
    else
        request_reply(request, &cluster_orders(node, &world.arena)->base);
}

static struct cluster_job *job_for(const struct sim_master *master, const char *id)
{
    struct cluster_job *job = cluster_find_job(&master->cluster, id);
    require(job, "the master has forgotten %s", id);
    return job;
}

static void on_allocate(struct sim_master *master, struct request *request)
{
    const Pb__Allocate *allocate = request->message;
    struct cluster_job *job = job_for(master, allocate->job);
    struct err err;
    int rc = request->resumed ? cluster_check_app_master(job, allocate->epoch, &err)
                              : cluster_allocate(&master->cluster, job, allocate,
                                                 clock_of(&master->process), &err);
    act(master);
    if (rc < 0)
        request_finish(request, rc, &err);
    else if (allocate->wait && !request->expired &&
             job->allocation_version <= allocate->seen_version)
        request_hold(request, allocation_topic(job));
    else
        request_reply(request, &cluster_allocation(&master->cluster, job, &world.arena)->base);
}

static void on_new_job(struct sim_master *master, struct request *request)
{
    const Pb__NewJob *new_job = request->message;
    struct id_text id;
    struct err err;
    Pb__NewJobReply reply = PB__NEW_JOB_REPLY__INIT;
    reply.job = id.text;
    if (cluster_name_job(&master->cluster, new_job, &id, &err) < 0)
        request_finish(request, -1, &err);
    else
        request_reply(request, &reply.base);
}

/* The calls that have an empty reply. */
static int decide(struct sim_master *master, const struct request *request, struct err *err)
{
    struct cluster *cluster = &master->cluster;
    uint64_t now = clock_of(&master->process);
    const Pb__Submit *submit = request->message;
    const Pb__KillJob *kill = request->message;
    const Pb__Commit *commit = request->message;
    const Pb__Published *published = request->message;
    const Pb__Abort *abort = request->message;
    const Pb__Unregister *unregister = request->message;
    if (request_is(request, &pb__kill_job__descriptor))
        return cluster_kill(cluster, job_for(master, kill->job), kill->cause, now, err);
    if (request_is(request, &pb__commit__descriptor))
        return cluster_commit(cluster, job_for(master, commit->job), commit, now, err);
    if (request_is(request, &pb__published__descriptor))
        return cluster_published(cluster, job_for(master, published->job), published, now, err);
    if (request_is(request, &pb__abort__descriptor))
        return cluster_abort(cluster, job_for(master, abort->job), abort, now, err);
    if (request_is(request, &pb__unregister__descriptor))
        return cluster_unregister(cluster, job_for(master, unregister->job), unregister, now, err);
    cluster_submit(cluster, submit->submission, now);
    return 0;
}

static void serve(struct request *request)
{
    struct sim_master *master = master_of(request->server);
    if (request_is(request, &pb__heartbeat__descriptor)) {
        on_heartbeat(master, request);
    } else if (request_is(request, &pb__allocate__descriptor)) {
        on_allocate(master, request);
    } else if (request_is(request, &pb__new_job__descriptor)) {
        on_new_job(master, request);
    } else {
        struct err err;
        int rc = decide(master, request, &err);
        act(master);
        request_finish(request, rc, &err);
    }
}

struct hang_up {
    struct sim_master *master;
    uint64_t node, sequence;
};

static void on_hang_up(void *context)
{
    const struct hang_up *hang_up = context;
    struct sim_master *master = hang_up->master;
    cluster_hang_up(&master->cluster, hang_up->node, hang_up->sequence, clock_of(&master->process));
    act(master);
}

void sim_master_hang_up(struct process *master, uint64_t node, uint64_t sequence)
{
    struct hang_up *hang_up = sim_new(struct hang_up);
    *hang_up = (struct hang_up){ master_of(master), node, sequence };
    after(master, random_delay(30), on_hang_up, hang_up);
}

static void measure_contest(struct sim_master *master)
{
    struct arena arena = { 0 };
    Pb__QueueStatus **queues = cluster_queue_list(&master->cluster, &arena)->queues;
    bool contested = queues[0]->waiting_jobs && queues[1]->waiting_jobs;
    for (size_t i = 0; i < QUEUES; i++) {
        world.contested_core_ms[i] += contested ? queues[i]->core_ms - master->core_ms[i] : 0;
        master->core_ms[i] = queues[i]->core_ms;
    }
    arena_free(&arena);
}

static void tick(void *context)
{
    struct sim_master *master = context;
    cluster_tick(&master->cluster, clock_of(&master->process));
    act(master);
    if (world.script.steady)
        measure_contest(master);
    after(&master->process, TICK_MS, tick, master);
}

static void release(struct process *process)
{
    cluster_free(&master_of(process)->cluster);
}

void sim_master_start(void)
{
    struct machine *machine = &world.machines[0];
    struct sim_master *master = sim_new(struct sim_master);
    master->process = (struct process){ .serve = serve, .release = release };
    process_start(&master->process, machine, "master");
    machine->daemon = &master->process;
    machine->clock_offset = random_between(1, 1000000); /* it may be a new boot, or a new host */
    world.master_started_ms += 1000; /* as the store sees to, however the wall clock has jumped */
    world.masters_started++;
    cluster_init(&master->cluster, &world.sharing, world.master_started_ms,
                 clock_of(&master->process));
    for (size_t i = 0; i < world.job_count; i++)
        if (world.jobs[i].stored)
            cluster_restore_job(&master->cluster, world.jobs[i].stored);
    after(&master->process, TICK_MS, tick, master);
}

const struct cluster *sim_master_cluster(void)
{
    struct process *master = world.machines[0].daemon;
    return master->alive ? &master_of(master)->cluster : NULL;
}
