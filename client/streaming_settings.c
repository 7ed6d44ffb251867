#include "client/streaming_settings.h"

#include "base/class_search.h"
#include "base/text.h"
#include "client/hadoop_xml.h"
#include "client/report.h"
#include "format/format.h"
#include "streaming/job.h"

/* Puts each NAME=VALUE of an option under `prefix` and NAME. */
static int put_assignments(struct properties *properties, const char *option, const char *prefix,
                           const text_list *assignments, struct err *err)
{
    VEC_EACH (assignment, assignments) {
        char *value = arena_strdup(properties->arena, *assignment);
        const char *name = text_trim(strsep(&value, "="));
        if (!value || !*name)
            return err_set(err, ERR_INVALID,
                           "%s %s: write NAME=VALUE, with no space around the =", option,
                           *assignment);
        properties_put(properties, arena_printf(properties->arena, "%s%s", prefix, name), value);
    }
    return 0;
}

static int gather_properties(struct properties *properties, const struct streaming_options *options,
                             struct err *err)
{
    properties_put(properties, "user.name", job_user_name(properties->arena));
    VEC_EACH (path, &options->xml_files)
        if (hadoop_xml_load(properties, *path, err) < 0)
            return err_wrap(err, "-conf");
    if (options->file_system)
        properties_put(properties, setting_name(SETTING_DEFAULT_FS), options->file_system);
    if (put_assignments(properties, "-D", "", &options->definitions, err) < 0 ||
        put_assignments(properties, "-jobconf", "", &options->late_definitions, err) < 0)
        return -1;
    return put_assignments(properties, "-cmdenv", STREAMING_VARIABLE_PREFIX, &options->variables,
                           err);
}

static int apply_properties(const struct streaming_options *options, struct session *session,
                            struct err *err)
{
    struct properties properties = { .arena = &session->arena, .defaults = &session->settings };
    text_list assignments = { 0 };
    int rc = gather_properties(&properties, options, err);
    for (size_t i = 0; rc == 0 && i < properties.given.count; i++) {
        const struct property *property = &properties.given.items[i];
        const char *value = properties_expand(&properties, property->value, err);
        if (value)
            vec_push(&assignments, arena_printf(&session->arena, "%s=%s", property->name, value));
        else
            rc = err_wrap(err, "%s", property->name);
    }
    if (rc == 0)
        rc = job_request_set(session, &assignments, err);
    vec_free(&assignments);
    vec_free(&properties.given);
    return rc;
}

/* CLASS,name=value,... */
static int apply_input_reader(const char *spec, struct session *session, struct err *err)
{
    char *rest = arena_strdup(&session->arena, spec);
    struct class_search search = { .typed = strsep(&rest, ",") };
    /* Hadoop's manual has long printed the name without its last word. */
    if (!class_search_try(&search, "StreamXmlRecord", input_format_xml.hadoop_class)) {
        class_search_fail(&search, "input reader", err);
        return -1;
    }
    settings_put(&session->settings, SETTING_INPUT_FORMAT, "%s", input_format_xml.name);
    for (char *value; (value = strsep(&rest, ","));) {
        const char *name = text_trim(strsep(&value, "="));
        if (settings_set(&session->settings,
                         arena_printf(&session->arena, "stream.recordreader.%s", name),
                         value ? value : "", err) < 0)
            return -1;
    }
    return 0;
}

/* Hadoop's stand-in for a format when a reader is named. Without one it reads keys and values. */
static const char *input_format_of(const struct streaming_options *options)
{
    struct class_search search = { .typed = options->input_format };
    bool stands_in = search.typed && class_search_try(&search, NULL, "StreamInputFormat");
    return stands_in ? input_format_key_value.name : options->input_format;
}

int streaming_settings_apply(const struct streaming_options *options, struct session *session,
                             struct err *err)
{
    struct settings *settings = &session->settings;
    settings_put(settings, SETTING_RULES, "hadoop");
    if (apply_properties(options, session, err) < 0)
        return -1;
    if (options->total_order && options->partitioner)
        return err_set(err, ERR_INVALID, "-totalOrder is a partitioner; leave out -partitioner");
    const struct {
        const char *option, *value;
        enum setting_id id;
    } direct[] = {
        { "-numReduceTasks", options->reducers, SETTING_REDUCES },
        { "-inputformat", input_format_of(options), SETTING_INPUT_FORMAT },
        { "-outputformat", options->output_format, SETTING_OUTPUT_FORMAT },
        { "-partitioner", options->partitioner, SETTING_PARTITIONER },
        { "-totalOrder", options->total_order ? "TotalOrderPartitioner" : NULL,
          SETTING_PARTITIONER },
        { "-lazyOutput", options->lazy_output ? "true" : NULL, SETTING_OUTPUT_LAZY },
        { "-io", options->io, SETTING_MAP_INPUT },
        { "-io", options->io, SETTING_MAP_OUTPUT },
        { "-io", options->io, SETTING_REDUCE_INPUT },
        { "-io", options->io, SETTING_REDUCE_OUTPUT },
    };
    for (size_t i = 0; i < COUNT_OF(direct); i++)
        if (direct[i].value &&
            settings_set(settings, setting_name(direct[i].id), direct[i].value, err) < 0)
            return err_wrap(err, "%s", direct[i].option);
    if (options->input_reader && apply_input_reader(options->input_reader, session, err) < 0)
        return err_wrap(err, "-inputreader");
    return 0;
}
