/* `LC_ALL=C sort`. What a line is sorted by takes one of three forms:
 *
 *     no keys       the line itself
 *     ties in order the keys, with the line as the value (-s and -u)
 *     otherwise     the keys and then the line, which breaks ties; the value says where it starts
 */
#include "sort_key.h"
#include "whole_records.h"

static const struct weft_option options[] = {
    { "-k, --key", "KEY", "sort by FIELD[.CHAR][bfnr][,FIELD[.CHAR][bfnr]]; may be repeated" },
    { "-t, --field-separator", "CHAR", "what ends a field, rather than the start of blanks" },
    { "-n, --numeric-sort", NULL, "compare as decimal numbers" },
    { "-r, --reverse", NULL, "largest first" },
    { "-b, --ignore-leading-blanks", NULL, "start a field after its blanks" },
    { "-f, --ignore-case", NULL, "compare a-z as A-Z" },
    { "-u, --unique", NULL, "of lines with equal keys, write only the first" },
    { "-s, --stable", NULL, "keep lines with equal keys in input order" },
    { 0 },
};

static struct {
    struct sort_key *keys;
    size_t key_count;
    int separator;
    bool reverse, unique;
} order;

static struct weft_buffer scratch;

static void encode_keys(struct weft_bytes line)
{
    scratch.size = 0;
    for (size_t i = 0; i < order.key_count; i++)
        sort_key_append(&scratch, &order.keys[i], order.separator, line);
}

static void map_line_in_value(struct weft_task *task, const struct weft_record *record)
{
    encode_keys(record->value);
    weft_emit(task, weft_contents(&scratch), record->value);
}

static void reduce_line_in_value(struct weft_task *task, struct weft_bytes key)
{
    (void)key;
    for (struct weft_bytes line; weft_next_value(task, &line);) {
        weft_emit(task, line, WEFT_EMPTY);
        if (order.unique)
            break;
    }
}

static void keep_first_value(struct weft_task *task, struct weft_bytes key)
{
    struct weft_bytes line;
    if (weft_next_value(task, &line))
        weft_emit(task, key, line);
}

static void map_line_in_key(struct weft_task *task, const struct weft_record *record)
{
    encode_keys(record->value);
    uint32_t line_start = (uint32_t)scratch.size;
    if (order.reverse)
        weft_key_add_text(&scratch, record->value, WEFT_DESCENDING);
    else
        weft_append(&scratch, record->value);
    weft_emit(task, weft_contents(&scratch), WEFT_BYTES_OF(line_start));
}

static void reduce_line_in_key(struct weft_task *task, struct weft_bytes key)
{
    struct weft_bytes value;
    uint32_t line_start;
    if (!weft_next_value(task, &value))
        return;
    memcpy(&line_start, value.data, sizeof line_start);
    struct weft_bytes line = { key.data + line_start, key.size - line_start };
    if (order.reverse) {
        scratch.size = 0;
        weft_key_take_text(&line, WEFT_DESCENDING, &scratch);
        line = weft_contents(&scratch);
    }
    do
        weft_emit(task, line, WEFT_EMPTY);
    while (!order.unique && weft_next_value(task, &value));
}

static void set_separator(struct weft_task *task, const char *text)
{
    int separator = strcmp(text, "\\0") == 0   ? '\0'
                    : strcmp(text, "\\t") == 0 ? '\t'
                    : strlen(text) == 1        ? (unsigned char)*text
                                               : SORT_BY_BLANKS;
    if (separator == SORT_BY_BLANKS)
        weft_fail(task, "-t is '%s' but must be one byte, \\t or \\0", text);
    else if (order.separator != SORT_BY_BLANKS && order.separator != separator)
        weft_fail(task, "-t is given two different separators; give one");
    order.separator = separator;
}

/* A key with no flags of its own takes those given as options. */
static void add_key(struct weft_task *task, const char *text, unsigned shared_flags)
{
    struct sort_key *key = &order.keys[order.key_count++];
    const char *fault = sort_key_parse(key, text);
    if (fault)
        weft_fail(task, "-k %s: %s", text, fault);
    key->flags = key->flags ? key->flags : shared_flags;
}

static unsigned flag_if(const struct weft_task *task, const char *option, unsigned flag)
{
    return weft_option(task, option) ? flag : 0;
}

static void read_options(struct weft_task *task)
{
    unsigned flags =
        flag_if(task, "--ignore-leading-blanks", SORT_START_AFTER_BLANKS | SORT_END_AFTER_BLANKS) |
        flag_if(task, "--ignore-case", SORT_FOLD_CASE) |
        flag_if(task, "--numeric-sort", SORT_NUMERIC) | flag_if(task, "--reverse", SORT_REVERSE);
    const char *name, *argument;
    size_t count = 0;
    while (weft_option_at(task, count, &name, &argument))
        count++;
    order.keys = weft_alloc(task, count * sizeof *order.keys);
    order.key_count = 0;
    order.separator = SORT_BY_BLANKS;
    order.reverse = flags & SORT_REVERSE;
    order.unique = weft_option(task, "--unique");
    for (size_t i = 0; weft_option_at(task, i, &name, &argument); i++) {
        if (strcmp(name, "--key") == 0)
            add_key(task, argument, flags);
        else if (strcmp(name, "--field-separator") == 0)
            set_separator(task, argument);
    }
    if (!order.key_count && flags & ~(unsigned)SORT_REVERSE)
        add_key(task, "1", flags);
}

static void configure(struct weft_task *task, struct weft_job *job)
{
    read_options(task);
    bool ties_in_order = order.key_count && (order.unique || weft_option(task, "--stable"));
    job->spread_keys = !ties_in_order && !order.unique;
    if (ties_in_order) {
        job->map = map_line_in_value;
        job->combine = order.unique ? keep_first_value : NULL;
        job->reduce = reduce_line_in_value;
    } else if (order.key_count || order.reverse) {
        job->map = map_line_in_key;
        job->reduce = reduce_line_in_key;
    } else if (order.unique) {
        job->fold = drop_repeat;
        job->reduce = write_key_once;
    }
}

WEFT_JOB(.name = "sort", .summary = "sort lines, as `LC_ALL=C sort` does",
         .example = "weft run sort -t, -k2,2nr -k1,1 scores.csv ranked", .options = options,
         .configure = configure, .map = emit_record_as_key, .total_order = true);
