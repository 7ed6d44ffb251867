/* A task container's process: asks its AppMaster for one task after another, until it is killed. */
#include "monitor/trace.h"
#include "worker/task/attempt_log.h"
#include "worker/task/replay.h"
#include "worker/task/reporter.h"
#include "worker/worker.h"

/* A wrong address is best reported soon. Later, the AppMaster decides when silence is too long. */
#define FIRST_CALL_PATIENCE_MS 300

struct task_container {
    struct container_context context;
    struct rpc_peer app_master;
    struct attempt_log log;
    struct collector_memory collector_memory;
    struct copy_memory copy_memory;
    struct kept_links links;
    struct local_outputs local_outputs;
    struct slice *boundaries;
    struct reporter reporter;
};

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
        .copy_memory = &container->copy_memory,
        .links = &container->links,
        .local_outputs = &container->local_outputs,
        .id = attempt_id_of(assignment->attempt),
        .arena = arena,
        .result = message_new(arena, &pb__task_result__descriptor),
        .pulse = &container->reporter.pulse,
    };
    task.name = attempt_name(container->context.job, task.id);
    task.result->attempt = assignment->attempt;
    trace_begin();
    reporter_watch(&container->reporter, &task.id);
    attempt_log_begin(&container->log, &task.name);
    if (!replay_passes_over(&task))
        task_run(&task);
    /* Here, because a finding quotes it in the middle of a sentence. */
    mask_bytes(&container->log.mask, (char *)task.heavy_key.data, task.heavy_key.size);
    task.result->trace = trace_read(arena);
    attempt_log_end(&container->log, &task);
    reporter_watch(&container->reporter, NULL);
    counters_free(&task.counters);
    return task.result;
}

int task_container_run(struct err *err)
{
    static struct task_container container;
    if (container_enter(&container.context, err) < 0)
        return -1;
    attempt_log_init(&container.log, &container.context);
    container.app_master = container_app_master_peer(&container.context);
    struct rpc_client *app_master = rpc_client_new(&container.app_master);
    rpc_client_set_patience(app_master, FIRST_CALL_PATIENCE_MS);
    reporter_start(&container.reporter, &container.context, &container.app_master, &container.log);

    Pb__NextTask request = PB__NEXT_TASK__INIT;
    request.container = container.context.launch->container->id;
    for (struct arena previous = { 0 }, current;; previous = current) {
        current = (struct arena){ 0 };
        request.has_boundaries = container.boundaries != NULL;
        const Pb__Assignment *assignment =
            rpc_call(app_master, &request.base, &pb__assignment__descriptor, &current, err);
        arena_free(&previous);
        if (!assignment)
            break;
        rpc_client_set_patience(app_master, RPC_PATIENCE_MS);
        request.result =
            assignment->attempt ? run_assignment(&container, assignment, &current) : NULL;
    }
    rpc_client_free(app_master);
    return err_wrap(err, "AppMaster at %s", container.app_master.address);
}
