/* The job API: configuring a job, and its task, options and settings. */
#include "job/context.h"

#include <stdarg.h>
#include <stdio.h>

#include "monitor/trace.h"

static const char *fault_of(const struct weft_job *job, uint32_t inputs)
{
    for (uint32_t input = 0; input < inputs && !job->generating_maps; input++)
        if (!job_map_for(job, input) && !(input < 32 && job->side_inputs >> input & 1))
            return input ? "has no map for that many inputs" : "has no map";
    if (job->fold && job->combine)
        return "cannot have both fold and combine";
    if (job->total_order && job->generating_maps)
        return "has generating_maps, so there is no input to sample for total_order";
    if (job->partition && job->total_order)
        return "cannot have both partition and total_order";
    if (job->spread_keys && (!job->total_order || job->group_size))
        return "has spread_keys, so it needs total_order and cannot have group_size";
    return NULL;
}

int job_configure(struct weft_task *task, const struct weft_job *declared, struct err *err)
{
    task->job = *declared;
    if (declared->configure)
        declared->configure(task, &task->job);
    if (err_forward(err, &task->err) < 0)
        return -1;
    const char *fault = fault_of(&task->job, task->spec->operands);
    return fault ? err_set(err, ERR_INVALID, "the job %s", fault) : 0;
}

void job_context_free(struct weft_task *task)
{
    buf_free(&task->group);
    arena_free(&task->arena);
    counters_free(&task->counters);
}

static void fail(struct weft_task *task, enum err_kind kind, const char *format, va_list args)
{
    if (err_is_set(&task->err))
        return;
    (void)vsnprintf(task->err.text, sizeof task->err.text, format, args);
    task->err.kind = kind;
}

void weft_fail(struct weft_task *task, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    fail(task, ERR_USER_CODE, format, args);
    va_end(args);
}

void weft_reject(struct weft_task *task, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    fail(task, ERR_INVALID, format, args);
    va_end(args);
}

void weft_count(struct weft_task *task, const char *group, const char *name, int64_t amount)
{
    if (task->host)
        task->host->show_activity(task);
    if (!err_is_set(&task->err))
        (void)counters_add_named(&task->counters, group, name, amount, &task->err);
}

void weft_status(struct weft_task *task, const char *format, ...)
{
    char text[512];
    va_list args;
    va_start(args, format);
    (void)vsnprintf(text, sizeof text, format, args);
    va_end(args);
    (void)fprintf(stderr, "status: %s\n", text);
    trace_set_status(text);
    if (task->host)
        task->host->show_activity(task);
}

uint32_t weft_task_number(const struct weft_task *task)
{
    return task->number;
}

uint32_t weft_task_count(const struct weft_task *task)
{
    return task->count;
}

uint32_t weft_round(const struct weft_task *task)
{
    return task->round;
}

void *weft_alloc(struct weft_task *task, size_t size)
{
    return arena_alloc(&task->arena, size);
}

bool weft_option_at(const struct weft_task *task, size_t index, const char **name,
                    const char **argument)
{
    if (index >= task->spec->n_options)
        return false;
    *name = task->spec->options[index]->name;
    *argument = task->spec->options[index]->value;
    return true;
}

const char *weft_option(const struct weft_task *task, const char *name)
{
    for (size_t i = task->spec->n_options; i-- > 0;)
        if (strcmp(task->spec->options[i]->name, name) == 0)
            return task->spec->options[i]->value;
    return NULL;
}

const char *weft_setting(const struct weft_task *task, const char *name)
{
    return settings_find(task->settings, name);
}

void weft_default(struct weft_task *task, const char *name, const char *value)
{
    if (task->defaults && !err_is_set(&task->err) && !settings_find(task->defaults, name))
        (void)settings_set(task->defaults, name, value, &task->err);
}
