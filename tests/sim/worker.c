/* Stands for a worker: it makes its containers match the master's orders. */
#include "tests/sim/worker.h"

static struct local_files *files_of(struct sim_worker *worker, const struct sim_job *job)
{
    return &worker->jobs[job - world.jobs];
}

static const ProtobufCMessage *describe(struct link *link, bool wait)
{
    struct sim_worker *worker = CONTAINER_OF(link, struct sim_worker, link);
    struct arena *arena = &world.arena;
    Pb__Heartbeat *heartbeat = message_new(arena, &pb__heartbeat__descriptor);
    heartbeat->node = &worker->info;
    heartbeat->wait = wait;
    heartbeat->has_draining = heartbeat->draining = worker->draining;
    heartbeat->sequence = ++worker->sequence;
    heartbeat->seen_version = worker->seen_version;
    VEC_EACH (each, &worker->containers) {
        struct sim_container *container = *each;
        container->order->has_awaits_files = container->order->awaits_files = !container->started;
        if (container->exit)
            message_append(arena, heartbeat, exits, container->exit);
        else
            message_append(arena, heartbeat, containers, container->order);
    }
    for (size_t i = 0; i < world.job_count; i++)
        if (worker->jobs[i].held)
            message_append(arena, heartbeat, jobs, world.jobs[i].id.text);
    if (wait) {
        worker->poll_sequence = worker->sequence;
        worker->polled = world.machines[0].daemon;
    }
    return &heartbeat->base;
}

static void record_exit(struct sim_container *container, const char *cause)
{
    container->exit = message_new(&world.arena, &pb__container_exit__descriptor);
    container->exit->id = container->order->id;
    container->exit->cause = (char *)cause;
    link_push(&container->worker->link);
}

static void start_container(struct sim_container *container)
{
    struct machine *machine = container->worker->process.machine;
    const Pb__Container *order = container->order;
    if (machine->script.defect == NO_FILES) {
        record_exit(container, "the worker cannot store the job's files");
        return;
    }
    container->started = true;
    container->address = &container->process;
    process_start(&container->process, machine,
                  !world.tracing      ? ""
                  : order->app_master ? arena_printf(&world.arena, "w%zu/task%zu", machine->number,
                                                     world.processes.count)
                                      : arena_printf(&world.arena, "w%zu/%s/am%u", machine->number,
                                                     container->job->client->name, order->epoch));
    (order->app_master ? sim_task_run : sim_app_master_run)(container);
}

static void reconcile(struct sim_worker *worker)
{
    bool in_use[MOST_JOBS] = { false };
    for (size_t i = worker->containers.count; i-- > 0;) {
        struct sim_container *container = worker->containers.items[i];
        if (!container->ordered && (!container->started || container->exit)) {
            vec_remove(&worker->containers, i, 1);
            continue;
        }
        in_use[container->job - world.jobs] |= !container->exit;
        if (!container->ordered)
            sim_container_exit(container, "killed by its worker");
        else if (!container->started && !container->exit && files_of(worker, container->job)->ready)
            start_container(container);
    }
    for (size_t i = 0; i < world.job_count; i++) {
        if (worker->jobs[i].finished && worker->jobs[i].ready && !in_use[i]) {
            worker->jobs[i] = (struct local_files){ 0 };
            link_push(&worker->link);
        }
    }
}

struct mishap {
    struct sim_container *container;
    const char *cause;
};

static void reap(void *context)
{
    const struct mishap *mishap = context;
    record_exit(mishap->container, mishap->cause);
    reconcile(mishap->container->worker);
}

void sim_container_exit(struct sim_container *container, const char *cause)
{
    if (!container->process.alive)
        return;
    trace(&container->process, "%s", cause);
    process_end(&container->process);
    struct mishap *mishap = sim_new(struct mishap);
    *mishap = (struct mishap){ container, cause };
    after(&container->worker->process, random_delay(50), reap, mishap);
}

struct download {
    struct sim_worker *worker;
    struct local_files *files;
};

static void on_downloaded(void *context)
{
    const struct download *download = context;
    download->files->ready = true;
    reconcile(download->worker);
}

static void take_container(struct sim_worker *worker, Pb__Container *order)
{
    VEC_EACH (known, &worker->containers) {
        if ((*known)->order->id == order->id) {
            (*known)->ordered = true;
            return;
        }
    }
    struct sim_container *container = order->app_master ? sim_task_new() : sim_app_master_new();
    container->worker = worker;
    container->job = sim_job_named(order->job);
    container->order = order;
    container->ordered = true;
    vec_push(&worker->containers, container);
    const struct local_files *files = files_of(worker, container->job);
    if (!files->held || files->finished)
        record_exit(container, "the worker does not have the job's files");
}

static void take_orders(struct sim_worker *worker, const Pb__NodeOrders *orders)
{
    worker->seen_version = orders->version;
    for (size_t i = 0; i < orders->n_jobs; i++) {
        struct download *download = sim_new(struct download);
        *download =
            (struct download){ worker, files_of(worker, sim_job_named(orders->jobs[i]->job)) };
        if (!download->files->held)
            after(&worker->process, random_delay(one_in(8) ? 12000 : 500), on_downloaded, download);
        download->files->held = true;
    }
    for (size_t i = 0; i < orders->n_finished_jobs; i++) {
        struct local_files *files = files_of(worker, sim_job_named(orders->finished_jobs[i]));
        files->finished = files->held;
    }
    VEC_EACH (container, &worker->containers)
        (*container)->ordered = false;
    for (size_t i = 0; i < orders->n_containers; i++)
        take_container(worker, orders->containers[i]);
    reconcile(worker);
}

static void hang_up(const struct sim_worker *worker)
{
    if (worker->polled && can_reach(worker->process.machine, &world.machines[0]))
        sim_master_hang_up(worker->polled, worker->info.id, worker->poll_sequence);
}

static void on_orders(struct link *link, const void *reply, const struct err *err)
{
    struct sim_worker *worker = CONTAINER_OF(link, struct sim_worker, link);
    const Pb__NodeOrders *orders = reply;
    if (err && err->kind == ERR_NETWORK)
        hang_up(worker);
    if (orders && orders->version > worker->seen_version)
        take_orders(worker, orders);
    if (orders && orders->state == PB__NODE_STATE__DRAINED) {
        VEC_EACH (container, &worker->containers)
            require(!(*container)->ordered, "%s is to stop, but has work", worker->info.name);
        sim_worker_kill(worker);
        faults_restart(worker->process.machine, worker->away_ms);
    }
}

/* The reducer then looks at the files itself. */
static void serve_fetch(struct request *request)
{
    request_reply(request, NULL);
}

struct map_file *find_map_file(const struct sim_worker *worker, const struct sim_job *job,
                               struct attempt_id attempt)
{
    VEC_EACH (file, &worker->map_files)
        if (file->job == job && attempt_id_equal(file->attempt, attempt))
            return file;
    return NULL;
}

struct buf *output_list_of(struct sim_worker *worker, const struct sim_job *job)
{
    return &worker->output_lists[job - world.jobs];
}

static void release(struct process *process)
{
    struct sim_worker *worker = CONTAINER_OF(process, struct sim_worker, process);
    vec_free(&worker->containers);
    vec_free(&worker->map_files);
    for (size_t i = 0; i < MOST_JOBS; i++)
        buf_free(&worker->output_lists[i]);
}

void sim_worker_start(struct machine *machine)
{
    struct sim_worker *worker = sim_new(struct sim_worker);
    worker->process = (struct process){ .serve = serve_fetch, .release = release };
    pb__node__init(&worker->info);
    worker->info.id = random_between(MOST_JOBS, UINT64_MAX - 1);
    worker->info.name = worker->info.address = arena_printf(&world.arena, "w%zu", machine->number);
    worker->info.slots = machine->script.slots;
    worker->info.memory_mb =
        machine->script.small ? TASK_MB : (machine->script.slots + 1) * TASK_MB;
    process_start(&worker->process, machine, worker->info.name);
    machine->daemon = &worker->process;
    worker->link = (struct link){ .owner = &worker->process, describe, on_orders };
    link_start(&worker->link);
}

void sim_worker_drain(struct sim_worker *worker, uint64_t away_ms)
{
    worker->draining = true;
    worker->away_ms = away_ms;
    link_push(&worker->link);
}

void sim_worker_kill(struct sim_worker *worker)
{
    if (!worker->process.alive)
        return;
    process_end(&worker->process);
    VEC_EACH (container, &worker->containers)
        process_end(&(*container)->process);
    hang_up(worker);
}
