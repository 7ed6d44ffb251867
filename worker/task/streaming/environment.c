#include "worker/task/streaming/environment.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/task_memory.h"
#include "base/text.h"
#include "storage/s3/s3.h"
#include "streaming/expand.h"
#include "streaming/job.h"

struct environment {
    struct arena *arena;
    VEC(char *) variables; /* ends with NULL */
};

/* The entry for `name`, or the NULL at the end. */
static char *const *find_entry(char *const *entries, const char *name)
{
    size_t size = strlen(name);
    while (*entries && (strncmp(*entries, name, size) != 0 || (*entries)[size] != '='))
        entries++;
    return entries;
}

const char *environment_find(char *const *environment, const char *name)
{
    const char *entry = *find_entry(environment, name);
    return entry ? entry + strlen(name) + 1 : NULL;
}

static void put(struct environment *environment, const char *name, const char *value)
{
    char *variable = arena_printf(environment->arena, "%s=%s", name, value);
    char **entry = (char **)find_entry(environment->variables.items, name);
    bool is_new = !*entry;
    *entry = variable;
    if (is_new)
        vec_push(&environment->variables, NULL);
}

static const char *variable_name(const char *setting, struct arena *arena)
{
    char *safe = arena_strdup(arena, setting), *to = safe;
    for (const char *at = setting; *at; at++)
        if ((*at & 0xC0) != 0x80) /* one _ for a character of several bytes */
            *to++ = isalnum((unsigned char)*at) ? *at : '_';
    *to = '\0';
    return safe;
}

static const char *value_in_task(const void *context, const char *name)
{
    const struct environment *environment = context;
    if (!strchr(name, '.')) /* no setting of Hadoop's, though it may be a variable of the worker */
        return NULL;
    return environment_find(environment->variables.items, variable_name(name, environment->arena));
}

/* The client has replaced every ${name} but those that only a task knows. */
static const char *finish_value(const struct environment *environment, const char *value)
{
    const char *expanded =
        expand_text(&(struct expander){ value_in_task, environment, environment->arena }, value);
    return expanded ? expanded : value;
}

static void put_defaults(struct environment *environment, const struct settings *settings)
{
    for (enum setting_id id = 0; id < SETTING_COUNT; id++)
        if (text_starts_with(setting_name(id), "mapreduce.") && settings_text(settings, id))
            put(environment, variable_name(setting_name(id), environment->arena),
                settings_text(settings, id));
}

static void put_settings(struct environment *environment, const struct settings *settings)
{
    struct arena *arena = environment->arena;
    int limit = (int)settings_integer(settings, SETTING_ENVIRONMENT_LIMIT);
    VEC_EACH (given, &settings->given)
        if (!text_starts_with(given->name, STREAMING_VARIABLE_PREFIX))
            put(environment, variable_name(given->name, arena),
                arena_printf(arena, "%.*s", limit, finish_value(environment, given->value)));
}

/* `old_name` is that of Hadoop 1, or NULL. */
static void put_fact(struct environment *environment, const char *name, const char *old_name,
                     const char *value)
{
    put(environment, name, value);
    if (old_name)
        put(environment, old_name, value);
}

static void put_number(struct environment *environment, const char *name, const char *old_name,
                       uint64_t number)
{
    put_fact(environment, name, old_name, arena_printf(environment->arena, "%" PRIu64, number));
}

static void put_task_facts(struct environment *environment, const struct task *task)
{
    const Pb__Assignment *assignment = task->assignment;
    const char *job = task->context->job;
    bool is_map = task->id.kind != PB__TASK_KIND__REDUCE;
    put_fact(environment, "mapreduce_job_id", "mapred_job_id", job);
    put_fact(environment, "mapreduce_task_id", "mapred_tip_id", task_name(job, task->id).text);
    put_fact(environment, "mapreduce_task_attempt_id", "mapred_task_id", task->name.text);
    put_fact(environment, "mapreduce_task_ismap", "mapred_task_is_map", is_map ? "true" : "false");
    put_number(environment, "mapreduce_task_partition", "mapred_task_partition", task->id.task);
    put_number(environment, "mapreduce_job_maps", NULL, assignment->maps);
    put_number(environment, "mapreduce_job_reduces", NULL, assignment->reduces);
    put_number(environment, "mapreduce_map_memory_mb", NULL,
               task_memory_mb(task->settings, PB__TASK_KIND__MAP));
    put_number(environment, "mapreduce_reduce_memory_mb", NULL,
               task_memory_mb(task->settings, PB__TASK_KIND__REDUCE));
}

static void put_paths(struct environment *environment, const struct task *task,
                      const struct workspace *workspace)
{
    struct arena *arena = environment->arena;
    const Pb__JobSpec *spec = task->context->spec;
    const Pb__Split *split = task->assignment->split;
    put(environment, "PWD", workspace->directory);
    put(environment, "TMPDIR", workspace->temporary);
    put(environment, S3_ACCESS_VARIABLE, task->context->s3_access);
    put_fact(environment, "mapreduce_job_local_dir", "job_local_dir", workspace->temporary);
    put(environment, "mapreduce_output_fileoutputformat_outputdir",
        streaming_uri(spec->output, arena));
    if (task->id.kind == PB__TASK_KIND__REDUCE || !task->assignment->reduces)
        put_fact(
            environment, "mapreduce_task_output_dir", "mapred_work_output_dir",
            streaming_uri(arena_printf(arena, "%s/%s", spec->staging, task->name.text), arena));
    if (!split || !split->n_ranges)
        return;
    const Pb__FileRange *range = split->ranges[0];
    put_fact(environment, "mapreduce_map_input_file", "map_input_file",
             streaming_uri(range->file->path, arena));
    put_number(environment, "mapreduce_map_input_start", "map_input_start", range->start);
    put_number(environment, "mapreduce_map_input_length", "map_input_length", range->length);
}

/* For `hadoop fs` in a command. As the client had them: neither expanded nor cut short. */
static void put_path_mapping(struct environment *environment, const struct settings *settings)
{
    static const enum setting_id ids[] = { SETTING_HDFS_ROOT, SETTING_HDFS_HOSTS,
                                           SETTING_DEFAULT_FS, SETTING_USER_NAME };
    for (size_t i = 0; i < COUNT_OF(ids); i++) {
        const char *value = settings_text(settings, ids[i]);
        if (value)
            put(environment, variable_name(setting_name(ids[i]), environment->arena), value);
    }
}

/* Replaces each $NAME and ${NAME}, as the shell that starts Hadoop's tasks would. */
static void put_expanded(struct environment *environment, const char *name, const char *value)
{
    struct buf expanded = { 0 };
    while (*value) {
        bool braced = text_starts_with(value, "${");
        const char *start = value + 1 + braced, *end = start;
        while (*value == '$' && (isalnum((unsigned char)*end) || *end == '_'))
            end++;
        if (end == start || (braced && *end != '}')) {
            buf_append_byte(&expanded, *value++);
            continue;
        }
        const char *used = arena_copy(environment->arena, (struct slice){ start, end - start });
        const char *found = environment_find(environment->variables.items, used);
        buf_printf(&expanded, "%s", found ? found : "");
        value = end + braced;
    }
    put(environment, name, buf_text(&expanded));
    buf_free(&expanded);
}

/* Variables come as a list in one setting, or each in a setting whose name goes on from that. */
static void put_job_variables(struct environment *environment, const struct task *task)
{
    const struct settings *settings = task->settings;
    enum setting_id own = task->id.kind == PB__TASK_KIND__REDUCE ? SETTING_REDUCE_ENVIRONMENT
                                                                 : SETTING_MAP_ENVIRONMENT;
    const char *list =
        settings_text(settings, settings_has(settings, own) ? own : SETTING_TASK_ENVIRONMENT);
    char *rest = list ? arena_strdup(environment->arena, list) : NULL;
    for (char *value; (value = strsep(&rest, ","));) {
        const char *name = text_trim(strsep(&value, "="));
        if (value)
            put_expanded(environment, name, value);
    }
    const char *prefix = arena_printf(environment->arena, "%s.", setting_name(own));
    VEC_EACH (given, &settings->given)
        if (text_starts_with(given->name, prefix))
            put_expanded(environment, given->name + strlen(prefix), given->value);
    VEC_EACH (given, &settings->given)
        if (text_starts_with(given->name, STREAMING_VARIABLE_PREFIX))
            put(environment, given->name + strlen(STREAMING_VARIABLE_PREFIX),
                finish_value(environment, given->value));
}

char **environment_make(const struct task *task, const struct workspace *workspace)
{
    struct environment environment = { .arena = task->arena };
    for (char **inherited = environ; *inherited; inherited++)
        if (!text_starts_with(*inherited, "WEFT_")) /* these lead to the cluster's credentials */
            vec_push(&environment.variables, *inherited);
    vec_push(&environment.variables, NULL);
    put_defaults(&environment, task->settings);
    put_task_facts(&environment, task);
    put_paths(&environment, task, workspace);
    put_settings(&environment, task->settings);
    put_task_facts(&environment, task); /* again, as they beat a hint such as the number of maps */
    put_path_mapping(&environment, task->settings);
    put_job_variables(&environment, task);

    size_t size = environment.variables.count * sizeof(char *);
    char **variables = memcpy(arena_alloc(task->arena, size), environment.variables.items, size);
    vec_free(&environment.variables);
    return variables;
}
