#include "client/properties.h"

#define MOST_REPLACEMENTS 1000
#define MOST_VALUE_BYTES (16 * MIB)

/* Settings that do nothing in weft, but that a command may look for under the current name. */
static const struct {
    const char *old, *current;
} renamed[] = {
    { "mapred.job.queue.name", "mapreduce.job.queuename" },
    { "mapred.job.priority", "mapreduce.job.priority" },
    { "mapred.cache.files", "mapreduce.job.cache.files" },
    { "mapred.cache.archives", "mapreduce.job.cache.archives" },
    { "fs.default.name", "fs.defaultFS" },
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

/* NAME, NAME-default (if unset) or NAME:-default (if empty too). */
static const char *value_of_variable(char *name)
{
    char *fallback = name;
    strsep(&fallback, "-");
    bool also_empty = fallback && text_ends_with(name, ":");
    name[strlen(name) - also_empty] = '\0';
    const char *value = getenv(name);
    return value && (*value || !also_empty) ? value : fallback;
}

static const char *value_of(const struct properties *properties, char *name)
{
    if (text_starts_with(name, "env."))
        return value_of_variable(name + strlen("env."));
    if (strcmp(name, "user.home") == 0)
        return getenv("HOME");
    const struct property *property = properties_find(properties, name);
    return property ? property->value : settings_find(properties->defaults, name);
}

/* Replaces the first ${name} that has a value. Returns false if there is none. */
static bool replace_one(const struct properties *properties, char **text)
{
    for (const char *at = *text; (at = strstr(at, "${")); at++) {
        const char *name = at + strlen("${"), *end = name + strcspn(name, "}$ ");
        if (*end != '}')
            continue;
        const char *value =
            value_of(properties, arena_copy(properties->arena, (struct slice){ name, end - name }));
        if (value) {
            char *longer = xasprintf("%.*s%s%s", (int)(at - *text), *text, value, end + 1);
            free(*text);
            *text = longer;
            return true;
        }
    }
    return false;
}

char *properties_expand(const struct properties *properties, const char *text, struct err *err)
{
    char *expanded = xstrdup(text), *result = NULL;
    for (int i = 0; !result && i < MOST_REPLACEMENTS && strlen(expanded) < MOST_VALUE_BYTES; i++)
        if (!replace_one(properties, &expanded))
            result = arena_strdup(properties->arena, expanded);
    free(expanded);
    if (!result)
        err_format(err, ERR_INVALID,
                   "'%.200s' never stops expanding; does a ${name} refer to itself?", text);
    return result;
}
