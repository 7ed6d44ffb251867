/* Runs a job written against weft/job.h, and implements that API. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/scan.h"
#include "engine/job_loader.h"
#include "worker/task/program.h"

/* One for the task's own thread, and one for the combiner's. */
struct weft_task {
    struct record_sink *out;
    struct groups *groups;
    const struct settings *settings;
    struct counters counters;
    struct err err;
};

struct native_program {
    struct program program;
    struct combiner combiner;
    struct task *task;
    const struct weft_job *job;
    struct weft_task main, combining;
};

static struct weft_bytes bytes_of(struct slice slice)
{
    return (struct weft_bytes){ slice.data, slice.size };
}

void weft_emit(struct weft_task *task, struct weft_bytes key, struct weft_bytes value)
{
    task->out->put(task->out, (struct slice){ key.data, key.size },
                   (struct slice){ value.data, value.size });
}

bool weft_next_value(struct weft_task *task, struct weft_bytes *value)
{
    struct slice next;
    if (!task->groups || !groups_next_value(task->groups, &next))
        return false;
    *value = bytes_of(next);
    return true;
}

void weft_fail(struct weft_task *task, const char *format, ...)
{
    if (err_is_set(&task->err))
        return;
    va_list args;
    va_start(args, format);
    (void)vsnprintf(task->err.text, sizeof task->err.text, format, args);
    va_end(args);
    task->err.kind = ERR_USER_CODE;
}

void weft_count(struct weft_task *task, const char *group, const char *name, int64_t amount)
{
    if (!err_is_set(&task->err))
        (void)counters_add_named(&task->counters, group, name, amount, &task->err);
}

const char *weft_setting(struct weft_task *task, const char *name)
{
    return settings_find(task->settings, name);
}

uint64_t weft_match(const char *data, size_t size, const char *set)
{
    return scan_match(data, size, set);
}

static int native_map(struct program *program, struct task_input *in, struct record_sink *out,
                      struct err *err)
{
    struct native_program *native = CONTAINER_OF(program, struct native_program, program);
    struct weft_task *task = &native->main;
    void (*map)(struct weft_task *, const struct weft_record *) = native->job->map;
    task->out = out;
    for (size_t count; !err_is_set(&out->err) && (count = task_input_read(in));) {
        struct weft_record record = { .path = in->range->file->path };
        for (const struct input_record *read = in->batch; read < in->batch + count; read++) {
            record.key = bytes_of(read->key);
            record.value = bytes_of(read->value);
            record.offset = read->offset;
            map(task, &record);
            if (UNLIKELY(err_forward(err, &task->err) < 0))
                return err_wrap(err, "%s, byte %" PRIu64, record.path, record.offset);
        }
    }
    return 0;
}

static void pass_values_through(struct weft_task *task, struct weft_bytes key)
{
    for (struct weft_bytes value; weft_next_value(task, &value);)
        weft_emit(task, key, value);
}

static int for_each_key(weft_reduce_fn *reduce, struct weft_task *task, struct groups *in,
                        struct record_sink *out, struct err *err)
{
    task->groups = in;
    task->out = out;
    while (!err_is_set(&task->err) && !err_is_set(&out->err) && groups_next_key(in))
        reduce(task, (struct weft_bytes){ in->key.data, in->key.size });
    return err_forward(err, &task->err);
}

static int native_reduce(struct program *program, struct groups *in, struct record_sink *out,
                         struct err *err)
{
    struct native_program *native = CONTAINER_OF(program, struct native_program, program);
    weft_reduce_fn *reduce = native->job->reduce ? native->job->reduce : pass_values_through;
    return for_each_key(reduce, &native->main, in, out, err);
}

static int native_combine(struct combiner *combiner, struct groups *in, struct record_sink *out,
                          struct err *err)
{
    struct native_program *native = CONTAINER_OF(combiner, struct native_program, combiner);
    return for_each_key(native->job->combine, &native->combining, in, out, err);
}

static uint32_t native_partition(void *program, struct slice key, struct slice value,
                                 uint32_t count)
{
    (void)value;
    const struct native_program *native = CONTAINER_OF(program, struct native_program, program);
    return native->job->partition(bytes_of(key), count) % count;
}

static void native_close(struct program *program)
{
    struct native_program *native = CONTAINER_OF(program, struct native_program, program);
    if (native->task->id.kind != PB__TASK_KIND__SAMPLE) { /* the maps read those records again */
        counters_add(&native->task->counters, &native->main.counters);
        counters_add(&native->task->counters, &native->combining.counters);
    }
    counters_free(&native->main.counters);
    counters_free(&native->combining.counters);
    free(native);
}

struct program *native_program_open(struct task *task, struct err *err)
{
    const struct weft_job *job = job_load(task->context->spec->program, err);
    if (!job)
        return NULL;
    struct native_program *native = xmalloc(sizeof *native);
    *native = (struct native_program){
        .program = { .map = native_map, .reduce = native_reduce, .close = native_close },
        .combiner = { job->fold, job->fold_size, native_combine },
        .task = task,
        .job = job,
        .main.settings = task->settings,
        .combining.settings = task->settings,
    };
    native->program.combiner = job->fold || job->combine ? &native->combiner : NULL;
    native->program.partition = job->partition ? native_partition : NULL;
    return &native->program;
}
