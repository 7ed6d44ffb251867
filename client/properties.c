#include "client/properties.h"

#include "streaming/expand.h"

/* Settings that do nothing in weft, but that a command may look for under the current name. */
static const struct {
    const char *old, *current;
} renamed[] = {
    { "mapred.job.queue.name", "mapreduce.job.queuename" },
    { "mapred.job.priority", "mapreduce.job.priority" },
    { "mapred.cache.files", "mapreduce.job.cache.files" },
    { "mapred.cache.archives", "mapreduce.job.cache.archives" },
    { "user.name", "mapreduce.job.user.name" },
};

static const char *current_name(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(renamed); i++)
        if (strcmp(name, renamed[i].old) == 0)
            return renamed[i].current;
    return setting_current_name(name);
}

const struct property *properties_find(const struct properties *properties, const char *name)
{
    name = current_name(name);
    VEC_EACH (property, &properties->given)
        if (strcmp(property->name, name) == 0)
            return property;
    return NULL;
}

struct property *properties_put(struct properties *properties, const char *name, const char *value)
{
    struct property *property = (struct property *)properties_find(properties, name);
    if (!property) {
        vec_push(&properties->given,
                 (struct property){ .name = arena_strdup(properties->arena, current_name(name)) });
        property = &properties->given.items[properties->given.count - 1];
    }
    property->value = arena_strdup(properties->arena, value);
    return property;
}

static const char *value_of(const void *context, const char *name)
{
    const struct properties *properties = context;
    if (strcmp(name, "user.home") == 0)
        return getenv("HOME");
    const struct property *property = properties_find(properties, name);
    return property ? property->value : settings_find(properties->defaults, name);
}

char *properties_expand(const struct properties *properties, const char *text, struct err *err)
{
    char *result = expand_text(&(struct expander){ value_of, properties, properties->arena }, text);
    if (!result)
        err_format(
            err, ERR_INVALID,
            "'%.200s' expands past %d replacements or %d MB; does a ${name} refer to itself?", text,
            EXPAND_MOST_REPLACEMENTS, (int)(EXPAND_MOST_BYTES / MIB));
    return result;
}
