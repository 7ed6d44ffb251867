/* Carries out a script's faults. */
#include "tests/sim/worker.h"

static const struct {
    const char *name;
    uint32_t blows; /* see `world.blows` */
    bool takes_workers;
} kinds[FAULT_KINDS] = {
    [KILL_TASK] = { "kill a task", 1 },
    [FAIL_TASK] = { "fail a task", 1 },
    [HANG_TASK] = { "hang a task", 1 },
    [PAUSE_TASK] = { "pause a task", 1 },
    [KILL_APP_MASTER] = { "kill an AppMaster", 1 },
    [PAUSE_APP_MASTER] = { "pause an AppMaster", 1 },
    [KILL_WORKER] = { "kill the worker", 0, true },
    [POWER_OFF] = { "power off", 1, true },
    [KILL_MASTER] = { "kill the master", 0, true },
    [DRAIN_WORKER] = { "drain the worker", 0, true },
    [PAUSE_WORKER] = { "pause the worker", 1, true },
    [PAUSE_MACHINE] = { "pause the machine", 1, true },
    [PAUSE_MASTER] = { "pause the master" },
    [CUT_OFF] = { "cut off", 1, true },
    [CUT_FROM_MASTER] = { "cut from the master", 1, true },
    [CUT_FROM_PEER] = { "cut from another worker", 1, true },
    [LOSE_MESSAGES] = { "lose messages", 0, true },
    [REPEAT_MESSAGES] = { "repeat and delay messages" },
    [FILL_DISK] = { "fill the disk", 4, true },
    [DAMAGE_MAP_OUTPUT] = { "damage map output" },
    [DELETE_PART] = { "delete a part" },
    [DAMAGE_JOURNAL] = { "damage a journal", 1 },
    [FAIL_STORAGE] = { "make storage fail" },
    [TAKE_OUTPUT] = { "take the output directory" },
    [KILL_JOB] = { "kill a job" },
};

static struct machine *choose_machine(int target, const struct sim_job *job)
{
    for (size_t i = 1; target == IDLE_WORKER; i++)
        if (i == world.workers || !worker_on(&world.machines[i])->containers.count)
            target = (int)i;
    size_t own = job->app_master ? job->app_master->machine->number : 1;
    return &world.machines[target == ANY_WORKER           ? random_between(1, world.workers)
                           : target == APP_MASTERS_WORKER ? own
                           : target == OTHER_WORKER       ? own % world.workers + 1
                                                          : (size_t)target];
}

static void pause_process(struct process *process, uint64_t until)
{
    process->paused_until = max_u64(process->paused_until, until);
}

static void cut(struct machine *a, struct machine *b, uint64_t until)
{
    a->cut_until[b->number] = b->cut_until[a->number] = max_u64(a->cut_until[b->number], until);
}

static void restart(void *context)
{
    struct machine *machine = context;
    if (!machine->daemon->alive && machine->number)
        sim_worker_start(machine);
    else if (!machine->daemon->alive)
        sim_master_start();
}

void faults_restart(struct machine *machine, uint64_t delay_ms)
{
    world.faults_end = max_u64(world.faults_end, world.now + delay_ms);
    after(NULL, delay_ms, restart, machine);
}

static void hit_task(enum fault_kind kind, const struct sim_worker *worker, uint64_t until)
{
    struct sim_container *task = NULL;
    size_t seen = 0;
    VEC_EACH (container, &worker->containers)
        if ((*container)->order->app_master && (*container)->process.alive && one_in(++seen))
            task = *container;
    if (task && kind == KILL_TASK)
        sim_container_exit(task, "killed by signal 9");
    else if (task && kind == PAUSE_TASK)
        pause_process(&task->process, until);
    else if (task)
        sim_task_sabotage(task, kind == HANG_TASK);
}

static void hit_app_master(enum fault_kind kind, struct sim_job *job, uint64_t until)
{
    struct sim_container *container = CONTAINER_OF(job->app_master, struct sim_container, process);
    struct buf *journal = &job->journals[container->order->epoch];
    if (kind == PAUSE_APP_MASTER) {
        pause_process(job->app_master, until);
        return;
    }
    if (kind == DAMAGE_JOURNAL && journal->size && one_in(2))
        journal->size = random_between(0, journal->size - 1);
    else if (kind == DAMAGE_JOURNAL && journal->size)
        journal->data[random_between(0, journal->size - 1)] ^= 1;
    sim_container_exit(container, "killed by signal 9");
}

static void hit_machine(const struct fault *fault, struct machine *machine, uint64_t until)
{
    struct sim_worker *worker = worker_on(machine);
    enum fault_kind kind = fault->kind;
    for (size_t i = 0; (kind == CUT_OFF || kind == POWER_OFF) && i <= world.workers; i++)
        cut(machine, &world.machines[i], until);
    if (kind == CUT_FROM_MASTER || kind == CUT_FROM_PEER)
        cut(machine, &world.machines[kind == CUT_FROM_PEER ? random_between(1, world.workers) : 0],
            until);
    if (kind == KILL_WORKER || kind == POWER_OFF) {
        sim_worker_kill(worker);
        faults_restart(machine, fault->lasts);
    }
    if (kind == DRAIN_WORKER)
        sim_worker_drain(worker, fault->lasts);
    if (kind == PAUSE_WORKER || kind == PAUSE_MACHINE)
        pause_process(&worker->process, until);
    VEC_EACH (container, &worker->containers)
        if (kind == PAUSE_MACHINE)
            pause_process(&(*container)->process, until);
    if (kind == FILL_DISK)
        machine->disk_full_until = until;
    if (kind == DAMAGE_MAP_OUTPUT && worker->map_files.count)
        worker->map_files.items[random_between(0, worker->map_files.count - 1)].damaged = true;
}

static void inject(const struct fault *fault, struct sim_job *job)
{
    enum fault_kind kind = fault->kind;
    struct machine *machine = choose_machine(fault->target, job);
    uint64_t until = world.now + fault->lasts;
    trace(NULL, "FAULT: %s (w%zu, %s, %.3f s)", kinds[kind].name, machine->number,
          job->client->name, (double)fault->lasts / 1000);
    world.faults_end = max_u64(world.faults_end, until);
    world.blows += kinds[kind].blows;
    world.any_worker_away |= kinds[kind].takes_workers;
    world.any_storage_fault |= kind == DELETE_PART || kind == FAIL_STORAGE;
    switch (kind) {
    case KILL_TASK:
    case FAIL_TASK:
    case HANG_TASK:
    case PAUSE_TASK:
        hit_task(kind, worker_on(machine), until);
        break;
    case KILL_APP_MASTER:
    case PAUSE_APP_MASTER:
    case DAMAGE_JOURNAL:
        if (job->app_master)
            hit_app_master(kind, job, until);
        break;
    case KILL_MASTER:
        process_end(world.machines[0].daemon);
        after(NULL, fault->lasts, restart, &world.machines[0]);
        break;
    case PAUSE_MASTER:
        pause_process(world.machines[0].daemon, until);
        break;
    case LOSE_MESSAGES:
        world.losing_until = until;
        break;
    case REPEAT_MESSAGES:
        world.repeating_until = until;
        break;
    case DELETE_PART:
        if (job->parts.count)
            job->parts.items[random_between(0, job->parts.count - 1)].deleted = true;
        break;
    case FAIL_STORAGE:
        world.storage_failures += 2;
        break;
    case TAKE_OUTPUT:
        job->output_taken |= !job->published || job->output_moved;
        break;
    case KILL_JOB:
        sim_client_kill(job);
        break;
    default:
        hit_machine(fault, machine, until);
    }
}

static void on_due(void *fault)
{
    inject(fault, &world.jobs[random_between(0, world.job_count - 1)]);
}

void faults_schedule(void)
{
    struct fault *faults = world.script.faults;
    for (struct fault *fault = faults; fault < faults + MOST_FAULTS; fault++)
        if (fault->kind != NO_FAULT && !fault->in_ending)
            after(NULL, fault->at, on_due, fault);
}

void faults_at_step(struct sim_job *job, enum ending_step step)
{
    struct fault *faults = world.script.faults;
    for (struct fault *fault = faults; fault < faults + MOST_FAULTS; fault++) {
        if (fault->in_ending && fault->step == step) {
            fault->in_ending = false;
            inject(fault, job);
            if (one_in(2)) /* the next is for a successor */
                return;
        }
    }
}
