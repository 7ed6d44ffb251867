/* The first rows of a table's files: the names of columns, and signs of the wrong options. */
#include <strings.h>

#include "table_internal.h"

/* Copies of the first rows of a file that are not blank. */
static struct {
    const struct table *table;
    size_t count, wanted;
    struct weft_record rows[TABLE_SAMPLE_ROWS];
} sample;

static bool keep_row(struct weft_task *task, const struct weft_record *record)
{
    struct weft_bytes row = record->value;
    if (table_is_blank(sample.table, row))
        return true;
    row.data = memcpy(weft_alloc(task, row.size), row.data, row.size);
    sample.rows[sample.count++] = (struct weft_record){ .value = row, .offset = record->offset };
    return sample.count < sample.wanted;
}

static bool read_sample(struct weft_task *task, const struct table *table, const char *path,
                        size_t wanted)
{
    sample.table = table;
    sample.count = 0;
    sample.wanted = wanted;
    weft_read_file(task, path, keep_row);
    return sample.count != 0;
}

struct weft_bytes table_trim(struct weft_bytes text)
{
    while (text.size && *text.data == ' ')
        text = (struct weft_bytes){ text.data + 1, text.size - 1 };
    while (text.size && text.data[text.size - 1] == ' ')
        text.size--;
    return text;
}

static bool is_named(const struct table *table, struct weft_bytes cell, struct weft_bytes name,
                     bool in_any_case)
{
    /* The name may itself be a quoted cell, of another file's header. */
    bool unquotes = table_is_quoted(table, cell) && cell.size >= 2 && cell.size != name.size;
    cell = unquotes ? (struct weft_bytes){ cell.data + 1, cell.size - 2 } : table_trim(cell);
    size_t matched = 0;
    for (size_t at = 0; at < cell.size; at += 1 + (unquotes && cell.data[at] == '"'), matched++)
        if (matched == name.size ||
            (in_any_case ? strncasecmp : strncmp)(cell.data + at, name.data + matched, 1) != 0)
            return false;
    return matched == name.size;
}

size_t table_find_name(const struct table *table, struct weft_bytes name, size_t *column)
{
    size_t count = 0;
    for (int in_any_case = 0; table->has_header && !count && in_any_case < 2; in_any_case++) {
        for (size_t i = 0; i < table->width; i++) {
            if (is_named(table, table->names[i], name, in_any_case)) {
                *column = i;
                count++;
            }
        }
    }
    return count;
}

static bool is_number(struct weft_bytes cell)
{
    struct table_number number;
    return !table_number_parse(cell, &number) && number.present;
}

/* The first row has no number, yet has text above a column of numbers. */
static bool starts_with_names(const struct table *table)
{
    for (size_t column = 0; column < table->width; column++)
        if (is_number(table->names[column]))
            return false;
    for (size_t column = 0; column < table->width; column++) {
        size_t numbers = 0, texts = 0;
        for (size_t row = 1; row < sample.count && !texts; row++) {
            if (table_split(table, sample.rows[row].value, table->cells, table->width) <= column)
                continue;
            numbers += is_number(table->cells[column]);
            texts += table->cells[column].size && !is_number(table->cells[column]);
        }
        if (numbers && !texts && table_trim(table->names[column]).size)
            return true;
    }
    return false;
}

/* The first row is one cell above several, or is padded with empty ones as spreadsheets do. */
static bool starts_with_title(const struct weft_task *task, const struct table *table)
{
    for (size_t column = 1; column < table->width; column++)
        if (table->names[column].size)
            return false;
    if (table->width > 1 && table->has_header)
        return true;
    if (table->width > 2 && sample.count > 1 && !weft_option(task, "--no-header"))
        return true;
    return !table->ragged && sample.count > 1 &&
           table_split(table, sample.rows[1].value, NULL, 0) > table->width;
}

static bool is_csv_name(const char *path)
{
    const char *name = strrchr(path, '/');
    for (const char *dot = name ? name : path; (dot = strchr(dot, '.')); dot++)
        if (strncasecmp(dot, ".csv", 4) == 0 && (dot[4] == '\0' || dot[4] == '.'))
            return true;
    return false;
}

static bool has_other_separator(const struct weft_task *task, const struct table *table)
{
    bool is_chosen = weft_option(task, "--separator") != NULL;
    if (table->width > 1 || (is_chosen && table->separator == '\t'))
        return false;
    return (!is_chosen && is_csv_name(table->model_path)) ||
           (!table_is_quoted(table, table->names[0]) && table_has_any(table->names[0], "\t,;|"));
}

static const char *doubt_about_model(const struct weft_task *task, const struct table *table)
{
    for (size_t column = 0; column < table->width; column++)
        if (!table_is_quoted(table, table->names[column]) &&
            table_has_any(table->names[column], "\r"))
            return "holds a CR that no LF follows; convert the line ends with `tr '\\r' '\\n'`";
    if (table->header.value.size == 5 && strncasecmp(table->header.value.data, "sep=", 4) == 0)
        return "is Excel's hint at the separator; remove that line, and give --separator";
    if (starts_with_title(task, table))
        return "looks like a title; remove the lines above the table, check --separator, or give "
               "--no-header if it is a whole row of data";
    if (has_other_separator(task, table))
        return "is one field; name what parts the fields with --separator, or give --separator tab "
               "if there is one column";
    if (!table->has_header && !weft_option(task, "--no-header") && starts_with_names(table))
        return "looks like the names of columns; give --header, or --no-header if it is data";
    return NULL;
}

bool table_take_model(struct weft_task *task, struct table *table, const char *path)
{
    if (!read_sample(task, table, path, TABLE_SAMPLE_ROWS))
        return true;
    table->model_path = path;
    table->header = sample.rows[0];
    table->width = table_split(table, table->header.value, NULL, 0);
    table->names = weft_alloc(task, 3 * table->width * sizeof *table->names);
    table->cells = table->names + table->width;
    table->unplaced = table->cells + table->width;
    table_split(table, table->header.value, table->names, table->width);
    const char *doubt = doubt_about_model(task, table);
    if (doubt)
        weft_reject(task, "%s: the first row, '%.*s', %s", path, TABLE_SHOWN(table->header.value),
                    doubt);
    return !doubt;
}

/* For a header in `unplaced`. Returns false unless it has each of the model's names once. */
static bool place_columns(struct weft_task *task, struct table *table)
{
    size_t same = 0, width = table->width;
    while (same < width && table_same(table->unplaced[same], table->names[same]))
        same++;
    table->places = same == width ? NULL : weft_alloc(task, width * sizeof *table->places);
    for (size_t i = 0; table->places && i < width; i++) {
        if (table_find_name(table, table_trim(table->unplaced[i]), &table->places[i]) != 1)
            return false;
        for (size_t earlier = 0; earlier < i; earlier++)
            if (table->places[earlier] == table->places[i])
                return false;
    }
    return true;
}

bool table_enter_file(struct weft_task *task, struct table *table, const char *path)
{
    if (!read_sample(task, table, path, 1))
        return false;
    table->path = path;
    table->header = sample.rows[0];
    if (table_split(table, table->header.value, table->unplaced, table->width) == table->width &&
        place_columns(task, table))
        return true;
    weft_reject(task, "the file's header, '%.*s', does not name the same columns as that of %s",
                TABLE_SHOWN(table->header.value), table->model_path);
    return false;
}
