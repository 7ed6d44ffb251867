/* Calls a native job's functions for a task's records. */
#include <inttypes.h>

#include "job/loader.h"
#include "worker/task/native/native.h"

#define SAMPLED_RECORDS_OF_A_RANGE 10000

static struct native_program *native_of(struct program *program)
{
    return CONTAINER_OF(program, struct native_program, program);
}

static bool goes_on(const struct weft_task *task, const struct record_sink *out)
{
    return !err_is_set(&task->err) && !err_is_set(&out->err);
}

static void run_hook(weft_task_fn *hook, struct weft_task *task, const struct record_sink *out)
{
    if (hook && goes_on(task, out))
        hook(task);
}

static void map_records(struct weft_task *task, const Pb__InputFile *file,
                        const struct input_record *read, const struct input_record *end)
{
    struct weft_record record = { .path = file->path, .input = file->operand };
    weft_map_fn *map = job_map_for(&task->job, record.input);
    task->record = &record;
    for (; read < end; read++) {
        record.key = bytes_of_slice(read->key);
        record.value = bytes_of_slice(read->value);
        record.offset = read->offset;
        map(task, &record);
        if (UNLIKELY(err_is_set(&task->err))) {
            err_prefix(&task->err, "%s, byte %" PRIu64, record.path, record.offset);
            break;
        }
    }
    task->record = NULL;
}

/* The lines of a batch lie one after another. Where few are skipped, the job is asked ever less
 * often. */
static void map_unskipped(struct weft_task *task, const Pb__InputFile *file,
                          const struct input_record *read, const struct input_record *end)
{
    const char *text_end = end[-1].value.data + end[-1].value.size;
    for (size_t run = 1; read < end && !err_is_set(&task->err);) {
        const struct input_record *first = read;
        struct weft_bytes lines = { read->value.data, (size_t)(text_end - read->value.data) };
        size_t offset = task->job.skip(task, lines);
        if (offset > lines.size)
            return;
        while (read->value.data + read->value.size < lines.data + offset)
            read++;
        run = min_u64(read - first < 2 ? 2 * run : 1, (size_t)(end - read));
        map_records(task, file, read, read + run);
        read += run;
    }
}

static void read_input(struct weft_task *task, struct task_input *in, const struct record_sink *out)
{
    bool skips = task->job.skip && in->format == &input_format_text &&
                 !settings_has(task->settings, SETTING_RECORD_DELIMITER);
    for (size_t count; goes_on(task, out) && (count = task_input_read(in));)
        (skips ? map_unskipped : map_records)(task, in->range->file, in->batch, in->batch + count);
}

static void read_own_format(struct weft_task *task, struct task_input *in,
                            const struct record_sink *out)
{
    const Pb__Split *split = in->task->assignment->split;
    for (size_t i = 0; i < split->n_ranges && goes_on(task, out); i++) {
        const Pb__FileRange *range = split->ranges[i];
        const char *path = range->file->path;
        uint64_t end = codec_by_suffix(path) ? UINT64_MAX : range->start + range->length;
        task->map_until = in->range_limit ? task->mapped + SAMPLED_RECORDS_OF_A_RANGE : 0;
        task->range = &(struct weft_range){ path, range->start, end, range->file->operand };
        task->job.read(task, task->range);
        task->range = NULL;
        in->bytes_read += range->length;
        task_show_progress(in->task, (double)in->bytes_read / (double)(in->total_bytes + 1));
    }
    in->records = task->mapped;
}

static int native_map(struct program *program, struct task_input *in, struct record_sink *out,
                      struct err *err)
{
    struct native_program *native = native_of(program);
    struct weft_task *task = &native->main;
    task->out = native_output_sink(native, &native->formatting, out);
    run_hook(task->job.map_setup, task, out);
    if (task->job.read)
        read_own_format(task, in, out);
    else
        read_input(task, in, out);
    if (!err_is_set(&in->err))
        run_hook(task->job.map_cleanup, task, out);
    return native_close_outputs(native, err_forward(err, &task->err), err);
}

static void pass_values_through(struct weft_task *task, struct weft_bytes group)
{
    for (struct weft_bytes value; weft_next_value(task, &value);)
        weft_emit(task, task->group_size ? weft_whole_key(task) : group, value);
}

static void for_each_key(weft_reduce_fn *reduce, struct weft_task *task, struct groups *in,
                         const struct record_sink *out)
{
    task->groups = in;
    uint64_t groups = 0;
    for (struct weft_bytes key; goes_on(task, out) && job_next_group(task, &key); groups++)
        reduce(task, key);
    task->groups = NULL;
    in->keys = groups; /* what the counter of input groups means */
}

static int native_reduce(struct program *program, struct groups *in, struct record_sink *out,
                         struct err *err)
{
    struct native_program *native = native_of(program);
    struct weft_task *task = &native->main;
    task->out = native_output_sink(native, &native->formatting, out);
    task->group_size = task->job.group_size;
    run_hook(task->job.reduce_setup, task, out);
    for_each_key(task->job.reduce ? task->job.reduce : pass_values_through, task, in, out);
    if (!err_is_set(&in->stream->err))
        run_hook(task->job.reduce_cleanup, task, out);
    return native_close_outputs(native, err_forward(err, &task->err), err);
}

static int native_combine(struct combiner *combiner, struct groups *in, struct record_sink *out,
                          struct err *err)
{
    struct native_program *native = CONTAINER_OF(combiner, struct native_program, combiner);
    native->combining.out = out;
    const struct weft_task *outer = crash_report_task(&native->combining);
    for_each_key(native->main.job.combine, &native->combining, in, out);
    (void)crash_report_task(outer);
    return err_forward(err, &native->combining.err);
}

static size_t native_group_size(const struct program *program, struct slice key)
{
    const struct weft_job *job = &native_of((struct program *)program)->main.job;
    return job->group_size ? min_u64(job->group_size(bytes_of_slice(key)), key.size) : key.size;
}

static uint32_t native_partition(void *program, struct slice key, struct slice value,
                                 uint32_t count)
{
    (void)value;
    const struct weft_job *job = &native_of(program)->main.job;
    key.size = native_group_size(program, key);
    return job->partition ? job->partition(bytes_of_slice(key), count) % count
                          : partition_of_hash(hadoop_hash(1, key), count);
}

static void native_close(struct program *program)
{
    struct native_program *native = native_of(program);
    if (native->task->id.kind != PB__TASK_KIND__SAMPLE) { /* the maps read those records again */
        counters_add(&native->task->counters, &native->main.counters);
        counters_add(&native->task->counters, &native->combining.counters);
    }
    (void)crash_report_task(NULL);
    job_context_free(&native->main);
    job_context_free(&native->combining);
    free(native);
}

static void show_activity(struct weft_task *job_task)
{
    task_show_activity(CONTAINER_OF(job_task, struct native_program, main)->task);
}

struct program *native_program_open(struct task *task, struct err *err)
{
    static const struct job_host host = { native_named_output, show_activity };
    const Pb__JobSpec *spec = task->context->spec;
    if (job_is_shared_object(spec->program))
        crash_reports_start();
    const struct weft_job *declared = job_load(spec->program, spec->program, err);
    if (!declared)
        return NULL;
    const Pb__StepPosition *step = task->context->launch->container->step;
    for (uint32_t i = 0; step && i < step->index && declared->next; i++)
        declared = declared->next;
    bool is_reducer = task->id.kind == PB__TASK_KIND__REDUCE;
    struct native_program *native = xcalloc(1, sizeof *native);
    native->program =
        (struct program){ .map = native_map, .reduce = native_reduce, .close = native_close };
    native->task = task;
    native->writes_output = is_reducer || !task->assignment->reduces;
    native->main = native->combining = (struct weft_task){
        .spec = spec,
        .settings = task->settings,
        .number = task->id.task,
        .round = step ? step->round : 0,
        .count = is_reducer ? task->assignment->reduces : task->assignment->maps,
    };
    native->main.host = &host;
    (void)crash_report_task(&native->main);
    if (job_configure(&native->main, declared, err) < 0) {
        native_close(&native->program);
        return NULL;
    }
    const struct weft_job *job = &native->main.job;
    native->combiner = (struct combiner){ job->fold, job->fold_size, native_combine };
    native->program.combiner = job->fold || job->combine ? &native->combiner : NULL;
    native->program.partition = job->partition || job->group_size ? native_partition : NULL;
    native->program.group_size = native_group_size;
    return &native->program;
}
