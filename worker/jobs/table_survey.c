#include "table_survey.h"

#include <strings.h>

#include "table_internal.h"

#define DONE_SETTING "table.surveyed"
#define MOST_ROWS 1024 /* of a file */
#define MOST_BYTES (128 << 10)
#define MOST_FILES 64 /* of a source */
#define MOST_SLOW_FILES 4
#define AS_IT_IS " (-D weft.input.allow.binary=true compares them as they are)"

/* Ways to write a key that keep it from equalling the same key in another file. */
enum habit {
    QUOTES,
    SPACE,
    LATIN,
    HABITS
};

static const struct {
    const char *with, *without, *advice;
} habits[HABITS] = {
    [QUOTES] = { "are in quotes", "are not",
                 "give --quotes, or --no-quotes if the quotes are part of the keys" },
    [SPACE] = { "have a space after the separator", "do not", "remove those spaces" AS_IT_IS },
    [LATIN] = { "are not UTF-8", "are",
                "convert the former, as with `iconv -f WINDOWS-1252 -t UTF-8`" AS_IT_IS },
};

static struct {
    const struct table_source *source, *partner; /* the latter is a join's other side, or NULL */
    size_t rows;
    bool seen[TABLE_MOST_COLUMNS][HABITS][2]; /* in this file: a key without the habit, and with */
    const char *witness[TABLE_MOST_COLUMNS][HABITS][2]; /* a file that has only such keys */
} survey;

/* Only by the lengths of its sequences, which Latin-1 text gets wrong. */
static bool looks_like_utf8(struct weft_bytes text)
{
    size_t owed = 0;
    for (size_t at = 0; at < text.size; at++) {
        unsigned char byte = (unsigned char)text.data[at];
        if (((byte & 0xC0) == 0x80) != (owed != 0))
            return false;
        owed = owed ? owed - 1 : (size_t)(byte >= 0xC0) + (byte >= 0xE0) + (byte >= 0xF0);
    }
    return !owed;
}

/* As in "a, b, c". */
static bool has_spaced_separators(const struct table *table, struct weft_bytes row)
{
    for (size_t at = 0; at + 1 < row.size; at++)
        if (row.data[at] == table->separator && row.data[at + 1] != ' ')
            return false;
    return *row.data != ' ';
}

/* Rejects a row whose key is what the other side has in place of a name. */
static void check_partner_header(struct weft_task *task)
{
    const struct table *own = survey.source->table, *other = survey.partner->table;
    if (!own->has_header || !other->width || survey.partner->keys_are_named)
        return;
    for (size_t i = 0; i < survey.source->keys->count; i++) {
        size_t column = survey.source->keys->at[i];
        struct weft_bytes name = other->names[survey.partner->keys->at[i]];
        if (!name.size || !table_same(own->cells[column], name) ||
            table_same(own->names[column], name))
            return;
    }
    weft_reject(task,
                "this row's key is in the first row of %s, '%.*s', which so looks like data; with "
                "--header both inputs need one: add it, or give that key by name if it is one",
                other->model_path, TABLE_SHOWN(other->model_row));
}

static bool note_row(struct weft_task *task, const struct weft_record *record)
{
    struct table *table = survey.source->table;
    bool wants_more = ++survey.rows < MOST_ROWS && record->offset < MOST_BYTES;
    if (!table_read_row(task, table, record))
        return wants_more;
    for (size_t i = 0; i < survey.source->keys->count; i++) {
        struct weft_bytes key = table->cells[survey.source->keys->at[i]];
        if (!table_trim(key).size)
            continue;
        survey.seen[i][QUOTES][key.size > 1 && *key.data == '"' && key.data[key.size - 1] == '"'] =
            true;
        survey.seen[i][SPACE][*key.data == ' ' && has_spaced_separators(table, record->value)] =
            true;
        if (!table_is_ascii(key))
            survey.seen[i][LATIN][!looks_like_utf8(key)] = true;
    }
    if (survey.partner)
        check_partner_header(task);
    return wants_more;
}

static bool takes_any_bytes(const struct weft_task *task)
{
    const char *value = weft_setting(task, "weft.input.allow.binary");
    return value && (*value == 't' || *value == 'T');
}

static bool is_settled(const struct weft_task *task, enum habit habit)
{
    return habit == QUOTES ? survey.source->table->marks[1] || weft_option(task, "--no-quotes")
                           : takes_any_bytes(task);
}

static bool compare_file(struct weft_task *task, const char *path)
{
    if (!table_check_later_file(task, survey.source->table, path))
        return false;
    survey.rows = 0;
    memset(survey.seen, 0, sizeof survey.seen);
    weft_read_file(task, path, note_row);
    for (size_t i = 0; i < survey.source->keys->count; i++) {
        for (enum habit habit = 0; habit < HABITS; habit++) {
            const bool *seen = survey.seen[i][habit];
            const char **witness = survey.witness[i][habit];
            if (seen[0] != seen[1])
                witness[seen[1]] = path;
            if (!witness[0] || !witness[1] || is_settled(task, habit))
                continue;
            weft_reject(task, "keys would not match, as those of %s %s and those of %s %s; %s",
                        witness[1], habits[habit].with, witness[0], habits[habit].without,
                        habits[habit].advice);
            return false;
        }
    }
    return true;
}

/* Opening it takes a round trip, or unpacks a large block. */
static bool is_slow(const char *path)
{
    const char *suffix = strrchr(path, '.');
    return *path != '/' || (suffix && strcasecmp(suffix, ".bz2") == 0);
}

/* Fills `paths` from all over the source, its first and last file included. Returns how many. */
static size_t choose_files(struct weft_task *task, const struct table_source *source,
                           const char **paths)
{
    struct weft_buffer all = { 0 };
    size_t most = MOST_FILES;
    const char *path;
    for (uint32_t input = 0; input < source->inputs; input++) {
        for (size_t i = 0; (path = weft_input_file(task, source->first_input + input, i, NULL));
             i++) {
            weft_append(&all, WEFT_BYTES_OF(path));
            most = is_slow(path) ? MOST_SLOW_FILES : most;
        }
    }
    size_t files = all.size / sizeof path, chosen = files < most ? files : most;
    for (size_t i = 0; i < chosen; i++)
        paths[i] = ((const char **)all.data)[i ? i * (files - 1) / (chosen - 1) : 0];
    weft_buffer_free(&all);
    return chosen;
}

void table_survey(struct weft_task *task, const struct table_source *sources, size_t count)
{
    if (weft_setting(task, DONE_SETTING))
        return;
    weft_default(task, DONE_SETTING, "true");
    memset(&survey, 0, sizeof survey);
    const char *paths[MOST_FILES];
    for (size_t i = 0; i < count; i++) {
        survey.source = &sources[i];
        survey.partner = count == 2 ? &sources[!i] : NULL;
        size_t files = sources[i].table->width ? choose_files(task, &sources[i], paths) : 0;
        for (size_t file = 0; files * count > 1 && file < files; file++)
            if (!compare_file(task, paths[file]))
                return;
    }
}
