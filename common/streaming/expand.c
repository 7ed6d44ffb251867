#include "streaming/expand.h"

#include "base/buf.h"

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

struct expansion {
    const struct expander *expander;
    struct buf out;
    size_t replacements, appended;
    bool has_stopped; /* at a name with no value */
};

/* The name in the ${name that `text` ends with; it is empty if there is none. */
static struct slice open_name(struct slice text)
{
    size_t start = text.size;
    while (start && !strchr("}$ ", text.data[start - 1]))
        start--;
    return start && slice_starts_with(slice_from(text, start - 1), "${")
               ? slice_from(text, start + 1)
               : SLICE_EMPTY;
}

/* Called at a closing brace. If that ends a ${name} with a value, takes the rest of it back. */
static const char *take_value(struct expansion *expansion)
{
    const struct expander *expander = expansion->expander;
    struct slice open = open_name(buf_slice(&expansion->out));
    if (!open.size)
        return NULL;
    char *name = arena_copy(expander->arena, open);
    const char *value = text_starts_with(name, "env.") ? value_of_variable(name + strlen("env."))
                                                       : expander->find(expander->context, name);
    expansion->has_stopped = !value;
    expansion->out.size -= value ? strlen("${") + open.size : 0;
    return value;
}

/* Goes over each byte once, so the limits bound the time too. False past one of them. */
static bool append_expanded(struct expansion *expansion, const char *text)
{
    while (*text) {
        size_t size = expansion->has_stopped ? strlen(text) : strcspn(text, "}");
        if ((expansion->appended += size) > EXPAND_MOST_BYTES)
            return false;
        buf_append(&expansion->out, (struct slice){ text, size });
        text += size;
        if (!*text++)
            break;
        const char *value = take_value(expansion);
        if (!value) {
            buf_append_byte(&expansion->out, '}');
            expansion->appended++;
        } else if (++expansion->replacements > EXPAND_MOST_REPLACEMENTS ||
                   !append_expanded(expansion, value)) {
            return false;
        }
    }
    return true;
}

char *expand_text(const struct expander *expander, const char *text)
{
    struct expansion expansion = { .expander = expander };
    char *result = append_expanded(&expansion, text)
                       ? arena_copy(expander->arena, buf_slice(&expansion.out))
                       : NULL;
    buf_free(&expansion.out);
    return result;
}
