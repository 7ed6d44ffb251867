#include "streaming/job.h"

#include "base/class_search.h"
#include "streaming/command.h"

const struct step_names step_names[STEP_COUNT] = {
    [STEP_MAP] = { "mapper", SETTING_MAP_COMMAND, SETTING_MAP_CLASS },
    [STEP_COMBINE] = { "combiner", SETTING_COMBINE_COMMAND, SETTING_COMBINE_CLASS },
    [STEP_REDUCE] = { "reducer", SETTING_REDUCE_COMMAND, SETTING_REDUCE_CLASS },
};

static const struct library_class *const classes[] = {
    &identity_mapper,         &inverse_mapper,    &token_count_mapper,
    &field_selection_mapper,  &identity_reducer,  &long_sum_reducer,
    &field_selection_reducer, &aggregate_reducer, &aggregate_combiner,
};

const struct library_class *streaming_class_find(enum step_kind kind, const char *name,
                                                 struct err *err)
{
    struct class_search search = { .typed = name };
    for (size_t i = 0; i < COUNT_OF(classes); i++)
        if ((kind == STEP_MAP) == (classes[i]->map != NULL) &&
            class_search_try(&search, NULL, classes[i]->name))
            return classes[i];
    class_search_fail(&search, step_names[kind].role, err);
    return NULL;
}

static int read_step(struct step *step, enum step_kind kind, const struct settings *settings,
                     struct arena *arena, struct err *err)
{
    const struct step_names *names = &step_names[kind];
    step->command = settings_text(settings, names->command);
    if (step->command) {
        step->words = command_split(step->command, arena, err);
        return step->words ? 0 : err_wrap(err, "-%s", names->role);
    }
    const char *name = settings_text(settings, names->class);
    if (!name)
        return 0;
    step->class = streaming_class_find(kind, name, err);
    if (!step->class)
        return -1;
    if (step->class->configure && !(step->options = step->class->configure(settings, arena, err)))
        return -1;
    return 0;
}

/* Returns the index of the class that a setting names, or -1. */
static int choose_class(const char *typed, const char *what, const char *const *names, size_t count,
                        struct err *err)
{
    struct class_search search = { .typed = typed };
    for (size_t i = 0; i < count; i++)
        if (class_search_try(&search, NULL, names[i]))
            return (int)i;
    class_search_fail(&search, what, err);
    return -1;
}

static int read_fields(struct key_fields *fields, const char *options, enum setting_id source,
                       const struct settings *settings, struct arena *arena, struct err *err)
{
    const char *separator = settings_text(settings, SETTING_KEY_FIELD_SEPARATOR);
    if (key_fields_parse(fields, options, separator, arena, err) < 0)
        return err_wrap(err, "%s", setting_name(source));
    return 0;
}

static int read_partitioner(struct streaming_job *job, const struct settings *settings,
                            struct arena *arena, struct err *err)
{
    static const char *const names[] = {
        [PARTITION_BY_HASH] = "HashPartitioner",
        [PARTITION_BY_FIELDS] = "KeyFieldBasedPartitioner",
        [PARTITION_BY_RANGES] = "TotalOrderPartitioner",
    };
    int chosen = choose_class(settings_text(settings, SETTING_PARTITIONER), "partitioner", names,
                              COUNT_OF(names), err);
    if (chosen < 0)
        return -1;
    job->partitioner = (enum partitioner)chosen;
    if (job->partitioner != PARTITION_BY_FIELDS)
        return 0;
    int leading = (int)settings_integer(settings, SETTING_PARTITION_FIELDS);
    const char *options = leading ? arena_printf(arena, "-k1,%d", leading)
                                  : settings_text(settings, SETTING_PARTITION_OPTIONS);
    return read_fields(&job->partition_fields, options, SETTING_PARTITION_OPTIONS, settings, arena,
                       err);
}

enum comparator {
    BY_FIELDS,
    DESCENDING
};

static int choose_comparator(const char *typed, const char *what, struct err *err)
{
    static const char *const names[] = {
        [BY_FIELDS] = "KeyFieldBasedComparator",
        [DESCENDING] = "LongWritable$DecreasingComparator",
        "LongWritable$Comparator",
        "Text$Comparator",
        "BytesWritable$Comparator",
    };
    return choose_class(typed, what, names, COUNT_OF(names), err);
}

/* Hadoop groups by comparing keys as objects, where each of these comparators, the one for key
 * fields too, asks only whether they are equal. So there is nothing to do but refuse the others. */
static int check_grouping(const struct settings *settings, enum setting_id id, struct err *err)
{
    const char *typed = settings_text(settings, id);
    if (typed && choose_comparator(typed, "grouping comparator", err) < 0)
        return err_wrap(err, "%s", setting_name(id));
    return 0;
}

static int read_comparator(struct streaming_job *job, const struct settings *settings,
                           struct arena *arena, struct err *err)
{
    const char *typed = settings_text(settings, SETTING_COMPARATOR);
    if (!typed)
        return 0;
    int chosen = choose_comparator(typed, "comparator", err);
    job->descending = chosen == DESCENDING;
    if (chosen != BY_FIELDS)
        return chosen < 0 ? -1 : 0;
    return read_fields(&job->sort_fields, settings_text(settings, SETTING_COMPARATOR_OPTIONS),
                       SETTING_COMPARATOR_OPTIONS, settings, arena, err);
}

int streaming_job_read(struct streaming_job *job, const struct settings *settings,
                       struct arena *arena, struct err *err)
{
    static const enum setting_id never_empty[] = {
        SETTING_MAP_OUTPUT_SEPARATOR,
        SETTING_REDUCE_OUTPUT_SEPARATOR,
        SETTING_KEY_FIELD_SEPARATOR,
        SETTING_SELECTION_SEPARATOR,
    };
    *job = (struct streaming_job){ 0 };
    for (size_t i = 0; i < COUNT_OF(never_empty); i++)
        if (settings_refuse_empty(settings, never_empty[i], err) < 0)
            return -1;
    for (enum step_kind kind = 0; kind < STEP_COUNT; kind++)
        if (read_step(&job->steps[kind], kind, settings, arena, err) < 0)
            return -1;
    if (settings_has(settings, SETTING_PATH_FILTER))
        return err_set(err, ERR_INVALID, "%s names a Java class; choose the files with a glob",
                       setting_name(SETTING_PATH_FILTER));
    if (read_partitioner(job, settings, arena, err) < 0 ||
        check_grouping(settings, SETTING_GROUPING, err) < 0 ||
        check_grouping(settings, SETTING_COMBINE_GROUPING, err) < 0)
        return -1;
    return read_comparator(job, settings, arena, err);
}
