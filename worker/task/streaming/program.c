/* A streaming job as a task's program: its stages, joined to the engine. */
#include "worker/task/program.h"

#include "worker/task/streaming/environment.h"
#include "worker/task/streaming/partition_file.h"
#include "worker/task/streaming/stage.h"

struct streaming_program {
    struct program program;
    struct combiner combiner;
    struct task *task;
    struct streaming_job job;
    struct key_order order;
    struct stage stages[STEP_COUNT];
    struct workspace workspace;
    char **environment;
};

static int streaming_map(struct program *program, struct task_input *in, struct record_sink *out,
                         struct err *err)
{
    struct streaming_program *own = CONTAINER_OF(program, struct streaming_program, program);
    struct wrapping_sink wrapper = { 0 };
    bool sorts = own->task->assignment->reduces != 0;
    int rc = stage_map(&own->stages[STEP_MAP], in,
                       sorts ? order_wrap(&own->order, out, &wrapper) : out, &out->err, err);
    wrapping_sink_free(&wrapper);
    return rc;
}

static int reduce_groups(struct streaming_program *own, enum step_kind kind, struct groups *in,
                         struct record_sink *out, const struct err *out_err, struct err *err)
{
    struct unwrapped_groups unwrapped;
    int rc = stage_reduce(&own->stages[kind], order_unwrap(&own->order, in, &unwrapped), out,
                          out_err, err);
    unwrapped_groups_free(&unwrapped);
    return rc;
}

static int streaming_combine(struct combiner *combiner, struct groups *in, struct record_sink *out,
                             struct err *err)
{
    struct streaming_program *own = CONTAINER_OF(combiner, struct streaming_program, combiner);
    struct wrapping_sink wrapper;
    int rc = reduce_groups(own, STEP_COMBINE, in, order_wrap(&own->order, out, &wrapper), &out->err,
                           err);
    wrapping_sink_free(&wrapper);
    return rc;
}

static int streaming_reduce(struct program *program, struct groups *in, struct record_sink *out,
                            struct err *err)
{
    struct streaming_program *own = CONTAINER_OF(program, struct streaming_program, program);
    return reduce_groups(own, STEP_REDUCE, in, out, &out->err, err);
}

static uint32_t streaming_partition(void *program, struct slice key, struct slice value,
                                    uint32_t count)
{
    const struct streaming_program *own = CONTAINER_OF(program, struct streaming_program, program);
    return order_partition(&own->order, key, value, count);
}

static void streaming_close(struct program *program)
{
    struct streaming_program *own = CONTAINER_OF(program, struct streaming_program, program);
    bool is_sample = own->task->id.kind == PB__TASK_KIND__SAMPLE; /* the maps count those again */
    for (size_t i = 0; i < STEP_COUNT; i++)
        stage_close(&own->stages[i], is_sample ? NULL : &own->task->counters);
    if (own->environment)
        process_kill_children(NULL, NULL);
    workspace_remove(&own->workspace);
    free(own);
}

/* A class may pass on the types that it reads, so every task learns them from the same file. */
static int find_input_types(const struct task *task, struct record_types *types, struct err *err)
{
    const Pb__JobSpec *spec = task->context->spec;
    if (!spec->n_inputs)
        return 0;
    Pb__FileRange range = PB__FILE_RANGE__INIT;
    range.file = spec->inputs[0];
    const struct input_format *format = input_format_find(task->settings, err);
    struct record_reader *reader = format ? format->open(&range, task->settings, err) : NULL;
    if (!reader)
        return err_wrap(err, "input %s", range.file->path);
    *types = (struct record_types){ reader->key_type, reader->value_type };
    (void)reader->close(reader, &(struct err){ 0 }); /* the map that reads it will object */
    return 0;
}

static int init_stages(struct streaming_program *own, struct err *err)
{
    struct stage *map = &own->stages[STEP_MAP], *combine = &own->stages[STEP_COMBINE];
    struct record_types input = { 0 };
    if (own->job.steps[STEP_MAP].class && find_input_types(own->task, &input, err) < 0)
        return -1;
    for (enum step_kind kind = 0; kind < STEP_COUNT; kind++)
        stage_init(&own->stages[kind], own->task, &own->job, kind,
                   kind == STEP_MAP ? input : map->emits);
    bool has_reducers = own->task->assignment->reduces != 0;
    own->program.output = own->stages[has_reducers ? STEP_REDUCE : STEP_MAP].emits;
    own->order = (struct key_order){ &own->job, map->emits.key };
    if (!has_reducers || record_types_equal(combine->emits, map->emits))
        return 0;
    return err_set(err, ERR_INVALID,
                   "the combiner writes %s and %s, but must write what the mapper does: %s and %s",
                   writable_class(combine->emits.key), writable_class(combine->emits.value),
                   writable_class(map->emits.key), writable_class(map->emits.value));
}

static int prepare_stage(struct streaming_program *own, enum step_kind kind, struct err *err)
{
    if (!own->job.steps[kind].command)
        return 0;
    if (!own->environment) {
        if (workspace_create(&own->workspace, own->task, err) < 0)
            return -1;
        own->environment = environment_make(own->task, &own->workspace);
    }
    return stage_prepare(&own->stages[kind], own->workspace.directory, own->environment, err);
}

static int prepare_partitions(struct streaming_program *own, struct err *err)
{
    const struct task *task = own->task;
    enum partitioner partitioner = own->job.partitioner;
    if (partitioner == PARTITION_BY_RANGES) {
        if (!settings_has(task->settings, SETTING_PARTITION_FILE))
            return 0;
        own->program.boundaries = partition_file_read(task, &own->order, err);
        return own->program.boundaries ? 0 : -1;
    }
    /* Otherwise the engine's own hash is the same, and quicker to reach. */
    if (partitioner == PARTITION_BY_FIELDS || order_wraps(&own->order) ||
        own->order.type == WRITABLE_NULL)
        own->program.partition = streaming_partition;
    return 0;
}

static int prepare(struct streaming_program *own, struct err *err)
{
    struct task *task = own->task;
    if (streaming_job_read(&own->job, task->settings, task->arena, err) < 0 ||
        init_stages(own, err) < 0)
        return -1;
    if (task->id.kind == PB__TASK_KIND__REDUCE)
        return prepare_stage(own, STEP_REDUCE, err);
    if (prepare_stage(own, STEP_MAP, err) < 0)
        return -1;
    if (!task->assignment->reduces)
        return 0;
    /* A reducer that cannot start should not show only when all the maps are done. */
    if (task->id.task == 0 && prepare_stage(own, STEP_REDUCE, err) < 0)
        return -1;
    const struct step *combine = &own->job.steps[STEP_COMBINE];
    own->program.combiner = combine->command || combine->class ? &own->combiner : NULL;
    return prepare_stage(own, STEP_COMBINE, err) < 0 ? -1 : prepare_partitions(own, err);
}

struct program *streaming_program_open(struct task *task, struct err *err)
{
    struct streaming_program *own = xmalloc(sizeof *own);
    *own = (struct streaming_program){
        .program = { .map = streaming_map, .reduce = streaming_reduce, .close = streaming_close },
        .combiner.run = streaming_combine,
        .task = task,
    };
    if (prepare(own, err) == 0)
        return &own->program;
    streaming_close(&own->program);
    return NULL;
}
