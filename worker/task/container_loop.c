/* A task container's process: asks its AppMaster for one task after another, until it is killed. */
#include "base/clock.h"
#include "base/thread.h"
#include "worker/task/attempt_log.h"
#include "worker/task/replay.h"
#include "worker/worker.h"

#define PROGRESS_PERIOD_MS 500
#define APP_MASTER_TRIES 3

struct task_container {
    struct container_context context;
    struct rpc_peer app_master;
    struct rpc_client *master;
    struct collector_memory collector_memory;
    struct slice *boundaries;

    pthread_mutex_t lock; /* guards the next two */
    bool busy;
    struct attempt_id attempt;
    struct task_pulse pulse;
};

static void *report_progress(void *context)
{
    struct task_container *container = context;
    struct rpc_client *app_master = rpc_client_new(&container->app_master);
    for (;;) {
        sleep_ms(PROGRESS_PERIOD_MS);
        (void)pthread_mutex_lock(&container->lock);
        bool busy = container->busy;
        Pb__AttemptId attempt = attempt_id_message(container->attempt);
        (void)pthread_mutex_unlock(&container->lock);

        Pb__Progress progress = PB__PROGRESS__INIT;
        progress.container = container->context.launch->container->id;
        progress.attempt = &attempt;
        progress.progress = container->pulse.progress;
        struct err lost; /* the next report says the same */
        if (busy)
            (void)rpc_send(app_master, &progress.base, &lost);
    }
    return NULL;
}

static void set_running(struct task_container *container, bool busy, struct attempt_id attempt)
{
    (void)pthread_mutex_lock(&container->lock);
    container->busy = busy;
    container->attempt = attempt;
    container->pulse.progress = 0;
    (void)pthread_mutex_unlock(&container->lock);
}

static void keep_boundaries(struct task_container *container, const Pb__Assignment *assignment)
{
    struct arena *arena = &container->context.arena;
    container->boundaries = arena_array(arena, struct slice, assignment->n_boundaries);
    for (size_t i = 0; i < assignment->n_boundaries; i++) {
        struct slice key = slice_of_field(assignment->boundaries[i]);
        container->boundaries[i] = (struct slice){ arena_copy(arena, key), key.size };
    }
}

/* Leaves the result in `arena`, which holds the assignment. */
static Pb__TaskResult *run_assignment(struct task_container *container,
                                      const Pb__Assignment *assignment, struct arena *arena)
{
    if (assignment->n_boundaries)
        keep_boundaries(container, assignment);
    struct task task = {
        .context = &container->context,
        .settings = &container->context.settings,
        .app_master = &container->app_master,
        .assignment = assignment,
        .boundaries = container->boundaries,
        .collector_memory = &container->collector_memory,
        .id = attempt_id_of(assignment->attempt),
        .arena = arena,
        .result = message_new(arena, &pb__task_result__descriptor),
        .pulse = &container->pulse,
    };
    task.name = attempt_name(container->context.job, task.id);
    task.result->attempt = assignment->attempt;
    set_running(container, true, task.id);
    attempt_log_begin();
    if (!replay_passes_over(&task))
        task_run(&task);
    attempt_log_end(&task, container->master);
    set_running(container, false, task.id);
    counters_free(&task.counters);
    return task.result;
}

static const Pb__Assignment *ask_for_task(struct rpc_client *app_master,
                                          const Pb__NextTask *request, struct arena *arena,
                                          struct err *err)
{
    const Pb__Assignment *assignment = NULL;
    for (int tries = 0; !assignment && tries < APP_MASTER_TRIES; tries++) {
        if (tries)
            sleep_ms(100);
        assignment = rpc_call(app_master, &request->base, &pb__assignment__descriptor, arena, err);
    }
    return assignment;
}

int task_container_run(struct err *err)
{
    static struct task_container container = { .lock = PTHREAD_MUTEX_INITIALIZER };
    if (container_enter(&container.context, err) < 0)
        return -1;
    struct rpc_peer master =
        container_cluster_peer(&container.context, container.context.launch->master);
    container.master = rpc_client_new(&master);
    container.app_master = container_app_master_peer(&container.context);
    struct rpc_client *app_master = rpc_client_new(&container.app_master);
    (void)pthread_detach(thread_start(report_progress, &container));

    Pb__NextTask request = PB__NEXT_TASK__INIT;
    request.container = container.context.launch->container->id;
    for (struct arena previous = { 0 }, current;; previous = current) {
        current = (struct arena){ 0 };
        request.has_boundaries = container.boundaries != NULL;
        const Pb__Assignment *assignment = ask_for_task(app_master, &request, &current, err);
        arena_free(&previous);
        if (!assignment)
            break;
        request.result =
            assignment->attempt ? run_assignment(&container, assignment, &current) : NULL;
    }
    rpc_client_free(app_master);
    return err_wrap(err, "AppMaster at %s", container.app_master.address);
}
