#include "streaming/expand.h"

#define MOST_REPLACEMENTS 1000
#define MOST_VALUE_BYTES (16 * MIB)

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

/* Replaces the first ${name} that has no other inside it. False if there is none, or no value. */
static bool replace_first(const struct expander *expander, char **text)
{
    for (const char *at = *text; (at = strstr(at, "${")); at++) {
        const char *start = at + strlen("${"), *end = start + strcspn(start, "}$ ");
        if (*end != '}' || end == start)
            continue;
        char *name = arena_copy(expander->arena, (struct slice){ start, end - start });
        const char *value = text_starts_with(name, "env.")
                                ? value_of_variable(name + strlen("env."))
                                : expander->find(expander->context, name);
        if (!value)
            return false;
        char *longer = xasprintf("%.*s%s%s", (int)(at - *text), *text, value, end + 1);
        free(*text);
        *text = longer;
        return true;
    }
    return false;
}

char *expand_text(const struct expander *expander, const char *text)
{
    char *expanded = xstrdup(text), *result = NULL;
    for (int i = 0; !result && i < MOST_REPLACEMENTS && strlen(expanded) < MOST_VALUE_BYTES; i++)
        if (!replace_first(expander, &expanded))
            result = arena_strdup(expander->arena, expanded);
    free(expanded);
    return result;
}
