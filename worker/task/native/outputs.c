/* A native job's own output format, and its named outputs. */
#include "worker/steps.h"
#include "worker/task/native/native.h"

#define MOST_NAMED_OUTPUTS 256
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

static void put_formatted(struct record_sink *sink, struct slice key, struct slice value)
{
    struct formatting_sink *formatting = CONTAINER_OF(sink, struct formatting_sink, sink);
    struct weft_task *job_task = formatting->job_task;
    struct record_sink *file = formatting->file, *out = job_task->out;
    uint64_t records = file->records;
    job_task->out = NULL;
    job_task->bytes = file;
    job_task->job.write(job_task, bytes_of_slice(key), bytes_of_slice(value));
    job_task->bytes = NULL;
    job_task->out = out;
    file->records = records + 1; /* however many pieces it was written in */
}

struct record_sink *native_output_sink(struct native_program *native,
                                       struct formatting_sink *formatting, struct record_sink *file)
{
    if (!native->writes_output || !native->main.job.write)
        return file;
    *formatting = (struct formatting_sink){ { .put = put_formatted }, &native->main, file };
    return &formatting->sink;
}

static struct record_sink *open_named(struct native_program *native, const char *name)
{
    struct weft_task *job_task = &native->main;
    const struct task *task = native->task;
    size_t size = strspn(name, NAME_CHARACTERS);
    if (!size || size > 100 || name[size] || strcmp(name, "part") == 0)
        weft_reject(job_task,
                    "'%.100s' cannot name an output: use letters and digits, and not 'part'", name);
    if (native->named_outputs.count == MOST_NAMED_OUTPUTS)
        weft_reject(job_task, "a task is limited to %d named outputs", MOST_NAMED_OUTPUTS);
    if (!step_is_last(task->context->spec, task->context->launch->container->step))
        weft_reject(job_task, "weft_emit_to() is for the last step, as no other's files are kept");
    if (err_is_set(&job_task->err))
        return NULL;
    struct named_output *output = arena_array(&job_task->arena, struct named_output, 1);
    output->name = arena_strdup(&job_task->arena, name);
    output->part = (struct output_part){ .staging = task->context->spec->staging,
                                         .attempt = task->name.text,
                                         .name = output->name,
                                         .number = task->id.task };
    if (output_part_open(&output->part, task->settings, &job_task->err) < 0)
        return NULL;
    output->sink = native_output_sink(native, &output->formatting, output->part.sink);
    vec_push(&native->named_outputs, output);
    return output->sink;
}

struct record_sink *native_named_output(struct weft_task *job_task, const char *name)
{
    struct native_program *native = CONTAINER_OF(job_task, struct native_program, main);
    VEC_EACH (output, &native->named_outputs)
        if (strcmp((*output)->name, name) == 0)
            return (*output)->sink;
    if (native->writes_output)
        return open_named(native, name);
    weft_reject(job_task,
                "weft_emit_to() is for reducers, and for the maps of a job that has none");
    return NULL;
}

int native_close_outputs(struct native_program *native, int rc, struct err *err)
{
    VEC_EACH (output, &native->named_outputs) {
        struct output_part *part = &(*output)->part;
        if (output_part_close(part, rc == 0, err) < 0)
            rc = -1;
        native->task->counters.values[COUNTER_BYTES_WRITTEN] += (int64_t)part->bytes_written;
    }
    vec_free(&native->named_outputs);
    return rc;
}
