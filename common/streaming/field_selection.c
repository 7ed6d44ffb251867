/* FieldSelectionMapReduce: "2,0:1,3-" makes fields 2 and 0 the key, and 1 and 3 onward the value.
 */
#include "streaming/classes.h"
#include "streaming/separator.h"

#define OPEN_END SIZE_MAX

struct field_span {
    size_t first, last;
};

struct field_list {
    struct field_span *spans;
    size_t count;
};

struct selection {
    struct slice separator;
    struct field_list key, value;
};

static bool parse_field(const char *text, size_t if_empty, size_t *field)
{
    int64_t number = 0;
    bool valid = !*text ||
                 (class_parse_long(slice_of(text), &number) && number >= 0 && number <= UINT16_MAX);
    *field = *text ? (size_t)number : if_empty;
    return valid;
}

/* As in Hadoop, an open span comes last wherever it is written. */
static bool parse_list(char *text, bool keeps_open, struct field_list *list, struct arena *arena)
{
    list->spans = arena_array(arena, struct field_span, text ? strlen(text) + 1 : 1);
    struct field_span open = { 0 };
    for (char *last; (last = strsep(&text, ","));) {
        if (!*last)
            continue;
        const char *first = strsep(&last, "-");
        struct field_span span;
        if (!parse_field(first, 0, &span.first) ||
            !parse_field(last ? last : first, OPEN_END, &span.last))
            return false;
        *(span.last == OPEN_END ? &open : &list->spans[list->count++]) = span;
    }
    if (open.last && keeps_open)
        list->spans[list->count++] = open;
    return true;
}

static struct selection *read_selection(const struct settings *settings, enum setting_id id,
                                        struct arena *arena, struct err *err)
{
    struct selection *selection = arena_array(arena, struct selection, 1);
    selection->separator = slice_of(settings_text(settings, SETTING_SELECTION_SEPARATOR));
    const char *given = settings_text(settings, id);
    char *value = arena_strdup(arena, given ? given : "0-"), *key = strsep(&value, ":");
    if (parse_list(key, !given, &selection->key, arena) &&
        parse_list(value, true, &selection->value, arena) &&
        selection->key.count + selection->value.count)
        return selection;
    err_format(err, ERR_INVALID,
               "%s is '%s' but must list key fields, a colon and value fields, such as 2,0:1,3- "
               "(only the value's list may be open)",
               setting_name(id), given);
    return NULL;
}

static const void *configure_mapper(const struct settings *settings, struct arena *arena,
                                    struct err *err)
{
    struct selection *selection = read_selection(settings, SETTING_MAP_SELECTION, arena, err);
    if (selection && !selection->key.count) { /* a map needs a key */
        selection->key = selection->value;
        selection->value.count = 0;
    }
    return selection;
}

static const void *configure_reducer(const struct settings *settings, struct arena *arena,
                                     struct err *err)
{
    return read_selection(settings, SETTING_REDUCE_SELECTION, arena, err);
}

/* `line` does not end with a separator. A field that it lacks is empty, unless its span is open. */
static struct slice select_fields(const struct field_list *list, struct slice line,
                                  struct slice separator, struct buf *out)
{
    out->size = 0;
    for (const struct field_span *span = list->spans; span < list->spans + list->count; span++) {
        size_t before = span->first ? separator_find(line, separator, span->first) : 0;
        bool exists = before != SEPARATOR_MISSING;
        struct slice rest = slice_from(line, !exists       ? line.size
                                             : span->first ? before + separator.size
                                                           : 0);
        for (size_t field = span->first; span->last == OPEN_END ? exists : field <= span->last;
             field++) {
            size_t end = separator_find(rest, separator, 1);
            exists = end != SEPARATOR_MISSING;
            buf_append(out, (struct slice){ rest.data, exists ? end : rest.size });
            buf_append(out, separator);
            rest = slice_from(rest, exists ? end + separator.size : rest.size);
        }
    }
    out->size -= min_u64(out->size, separator.size);
    return buf_slice(out);
}

static void select_record(struct class_call *call, struct slice key, struct slice value)
{
    const struct selection *selection = call->options;
    struct slice separator = selection->separator;
    struct buf *joined = &call->scratch[0];
    joined->size = 0;
    if (!call->key_is_noise) {
        writable_print(call->in.key, key, joined);
        buf_append(joined, separator);
    }
    writable_print(call->in.value, value, joined);
    struct slice line = buf_slice(joined);
    while (line.size >= separator.size &&
           slice_equal(slice_from(line, line.size - separator.size), separator))
        line.size -= separator.size;
    class_emit(call, select_fields(&selection->key, line, separator, &call->scratch[1]),
               select_fields(&selection->value, line, separator, &call->scratch[2]));
}

static int select_records(struct class_call *call, struct groups *in, struct err *err)
{
    (void)err;
    for (struct slice value; groups_next_value(in, &value);)
        select_record(call, buf_slice(&in->key), value);
    return 0;
}

static struct record_types mapper_types(const struct class_call *call)
{
    (void)call;
    return (struct record_types){ WRITABLE_TEXT, WRITABLE_TEXT };
}

static struct record_types reducer_types(const struct class_call *call)
{
    const struct selection *selection = call->options;
    return (struct record_types){ selection->key.count ? WRITABLE_TEXT : WRITABLE_NULL,
                                  selection->value.count ? WRITABLE_TEXT : WRITABLE_NULL };
}

const struct library_class field_selection_mapper = {
    .name = "FieldSelectionMapReduce",
    .configure = configure_mapper,
    .emits = mapper_types,
    .map = select_record,
};

const struct library_class field_selection_reducer = {
    .name = "FieldSelectionMapReduce",
    .configure = configure_reducer,
    .emits = reducer_types,
    .reduce = select_records,
};
