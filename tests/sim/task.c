/* Stands for a task container: its loop, its reporter, and the job's own code. */
#include "engine/output_list.h"
#include "tests/sim/invariants.h"
#include "tests/sim/reducer.h"
#include "tests/sim/storage.h"

#define REPORT_EVERY_MS 500
#define FIRST_CALL_PATIENCE_MS 300
#define TASK_TIMEOUT_MS 2000

struct sim_task {
    struct sim_container container;
    bool has_called;
    uint32_t boundaries, unanswered_reports;

    const Pb__Assignment *assignment; /* while it is busy */
    struct part part;
    struct sim_shuffle *shuffle;
    uint64_t working_since, works_for, hanging_since;
    bool doomed;
};

static struct sim_task *task_of(struct sim_container *container)
{
    return CONTAINER_OF(container, struct sim_task, container);
}

static const char *short_name(const struct sim_task *task)
{
    return task->part.attempt.text + strlen(task->container.job->id.text) + strlen("attempt") - 2;
}

static void call_app_master(struct sim_task *task, const ProtobufCMessage *message,
                            answer_fn *on_answer, uint64_t patience_ms)
{
    struct sim_container *container = &task->container;
    call_start((struct call){ &container->process, app_master_at(container->order->app_master),
                              message, on_answer, task, patience_ms });
}

static void on_assignment(void *context, const void *reply, const struct err *err);

static void ask_for_task(struct sim_task *task, Pb__TaskResult *result)
{
    Pb__NextTask request = PB__NEXT_TASK__INIT;
    request.container = task->container.order->id;
    request.result = result;
    request.has_boundaries = task->boundaries != 0;
    call_app_master(task, &request.base, on_assignment,
                    task->has_called ? RPC_PATIENCE_MS : FIRST_CALL_PATIENCE_MS);
}

static void drop_shuffle(struct sim_task *task)
{
    if (task->shuffle)
        sim_shuffle_free(task->shuffle);
    task->shuffle = NULL;
}

static void finish(struct sim_task *task, Pb__TaskResult *result, const struct err *err)
{
    trace(&task->container.process, "%s %s", short_name(task), err ? err->text : "is done");
    result->attempt = task->assignment->attempt;
    result->error_kind = err ? err->kind : ERR_NONE;
    result->error = err ? (char *)err->text : NULL;
    task->assignment = NULL;
    drop_shuffle(task);
    ask_for_task(task, result);
}

static int write_map_output(struct sim_task *task, uint32_t version, struct err *err)
{
    struct sim_container *container = &task->container;
    struct map_file file = { container->job,   attempt_id_of(task->assignment->attempt),
                             version,          task->part.maps,
                             task->boundaries, false };
    task->part.versions[file.attempt.task] = version;
    if (!task->assignment->reduces)
        return sim_write_part(container->job, &task->part, err);
    if (find_map_file(container->worker, file.job, file.attempt))
        return err_set(err, ERR_IO, "its file exists");
    vec_push(&container->worker->map_files, file);
    return 0;
}

/* Jobs of an odd size stand for those that are too small to keep lists. Now and then a list is
 * removed, so that its offsets come again, or cannot be written. */
static void list_map_output(struct sim_task *task, Pb__TaskResult *result)
{
    struct buf *list = output_list_of(task->container.worker, task->container.job);
    if (task->assignment->maps % 2 || one_in(50))
        return;
    if (one_in(50))
        list->size = 0;
    result->has_list_offset = true;
    result->list_offset = list->size;
    output_entry_store(buf_reserve(list, OUTPUT_ENTRY_SIZE),
                       attempt_id_of(task->assignment->attempt));
    list->size += OUTPUT_ENTRY_SIZE;
}

static int check_host(const struct sim_task *task, struct err *err)
{
    const struct machine *machine = task->container.process.machine;
    if (machine->script.defect == FULL_DISK || machine->disk_full_until > world.now)
        return err_set(err, ERR_NO_SPACE, "the disk of w%zu is full", machine->number);
    return sim_check_staging(task->container.job, machine, err);
}

static void on_worked(void *context)
{
    struct sim_task *task = context;
    if (task->hanging_since)
        return;
    const struct job_script *script = &task->container.job->script;
    const Pb__AttemptId *attempt = task->assignment->attempt;
    int64_t values[COUNTER_REDUCE_OUTPUT_RECORDS + 1] = { 0 };
    Pb__Counters counters = PB__COUNTERS__INIT;
    counters.values = values;
    counters.n_values = COUNT_OF(values);
    Pb__TaskResult result = PB__TASK_RESULT__INIT;
    result.counters = &counters;
    uint8_t sample = (uint8_t)random_between(1, 255);
    ProtobufCBinaryData boundary = { 1, &sample };

    struct err err;
    int rc = check_host(task, &err);
    if (task->doomed ||
        attempt->task <
            (attempt->kind == PB__TASK_KIND__REDUCE ? script->bad_reduces : script->bad_maps)) {
        rc = err_set(&err, ERR_USER_CODE, "its code failed");
    } else if (rc == 0 && attempt->kind == PB__TASK_KIND__SAMPLE) {
        result.boundaries = &boundary;
        result.n_boundaries = 1;
    } else if (rc == 0 && attempt->kind == PB__TASK_KIND__MAP) {
        result.digest = script->unrepeatable ? 1 + attempt->number % 3 : 1;
        values[COUNTER_MAP_INPUT_RECORDS] = records_of_map(attempt->task, result.digest);
        rc = write_map_output(task, result.digest, &err);
        list_map_output(task, &result);
    } else if (rc == 0) {
        values[COUNTER_REDUCE_OUTPUT_RECORDS] = 1;
        rc = sim_write_part(task->container.job, &task->part, &err);
    }
    finish(task, &result, rc < 0 ? &err : NULL);
}

static void work(struct sim_task *task, uint64_t ms)
{
    struct process *process = &task->container.process;
    struct err unusable;
    task->working_since = world.now;
    task->works_for = task->container.job->script.uneven ? random_between(ms, 3 * ms) : ms;
    task->works_for *= process->machine->script.defect == TENFOLD_SLOW ? 10 : 1;
    after(process, check_host(task, &unusable) < 0 ? 1 : task->works_for, on_worked, task);
}

static void on_shuffled(struct sim_container *container, const struct err *err,
                        Pb__AttemptId *bad_output)
{
    static const struct err damaged = { ERR_CORRUPT, 0, "found a map's file damaged" };
    struct sim_task *task = task_of(container);
    Pb__TaskResult result = PB__TASK_RESULT__INIT;
    result.bad_output = err ? NULL : bad_output;
    if (err || bad_output)
        finish(task, &result, err ? err : &damaged);
    else
        work(task, container->job->script.reduce_ms);
}

static void begin(struct sim_task *task, const Pb__Assignment *assignment)
{
    struct sim_container *container = &task->container;
    const Pb__AttemptId *attempt = assignment->attempt;
    if (assignment->n_boundaries)
        task->boundaries = assignment->boundaries[0].len ? assignment->boundaries[0].data[0] : 256;
    task->assignment = assignment;
    task->part = (struct part){
        .attempt = attempt_name(container->job->id.text, attempt_id_of(attempt)),
        .number = attempt->task,
        .maps = assignment->maps,
        .boundaries = task->boundaries,
    };
    task->working_since = task->hanging_since = 0;
    task->doomed = false;
    trace(&container->process, "runs %s of %s", short_name(task), container->job->client->name);
    if (attempt->kind != PB__TASK_KIND__REDUCE) {
        work(task, container->job->script.map_ms);
        return;
    }
    task->shuffle = sim_new(struct sim_shuffle);
    *task->shuffle =
        (struct sim_shuffle){ .container = container, *attempt, &task->part, on_shuffled };
    sim_shuffle_start(task->shuffle, assignment->maps);
}

static void on_assignment(void *context, const void *reply, const struct err *err)
{
    struct sim_task *task = context;
    const Pb__Assignment *assignment = reply;
    task->has_called = true;
    if (err)
        sim_container_exit(&task->container, "it cannot reach its AppMaster");
    else if (assignment->attempt)
        begin(task, assignment);
    else
        ask_for_task(task, NULL);
}

static void report(void *context);

static void on_reported(void *context, const void *reply, const struct err *err)
{
    struct sim_task *task = context;
    task->unanswered_reports = reply ? 0 : task->unanswered_reports + 1;
    if (err &&
        (err->kind == ERR_STALE || task->unanswered_reports * REPORT_EVERY_MS >= RPC_PATIENCE_MS))
        sim_container_exit(&task->container, err->text);
    else
        after(&task->container.process, REPORT_EVERY_MS, report, task);
}

static void report(void *context)
{
    struct sim_task *task = context;
    if (!task->assignment) {
        after(&task->container.process, REPORT_EVERY_MS, report, task);
        return;
    }
    Pb__ContainerExit hang = PB__CONTAINER_EXIT__INIT;
    hang.cause = "it timed out";
    Pb__Progress progress = PB__PROGRESS__INIT;
    progress.container = task->container.order->id;
    progress.attempt = task->assignment->attempt;
    progress.needs_from = task->shuffle ? fetch_needs_from(&task->shuffle->plan) : 0;
    if (task->hanging_since && world.now - task->hanging_since >= TASK_TIMEOUT_MS)
        progress.hang = &hang;
    /* The others only sleep, and so show no progress. */
    if (task->working_since && task->container.job->script.uneven)
        progress.progress = (float)min_u64(world.now - task->working_since, task->works_for) /
                            (float)(task->works_for + 1);
    call_app_master(task, &progress.base, on_reported, 0);
}

void sim_task_sabotage(struct sim_container *container, bool hang)
{
    struct sim_task *task = task_of(container);
    task->doomed = true;
    if (hang && task->working_since)
        task->hanging_since = world.now;
}

static void release(struct process *process)
{
    drop_shuffle(CONTAINER_OF(process, struct sim_task, container.process));
}

struct sim_container *sim_task_new(void)
{
    return &sim_new(struct sim_task)->container;
}

static void introduce(void *task)
{
    ask_for_task(task, NULL);
}

void sim_task_run(struct sim_container *container)
{
    container->process.release = release;
    after(&container->process, random_delay(50), introduce, task_of(container));
    after(&container->process, REPORT_EVERY_MS, report, task_of(container));
}
