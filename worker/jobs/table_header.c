/* The first rows of a table's files: the names of columns, and signs of the wrong options. */
#include <ctype.h>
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
    static const char *const spaces[] = { " ", "\t", "\xC2\xA0" };
    for (size_t before = 0; before != text.size;) {
        before = text.size;
        for (size_t i = 0; i < sizeof spaces / sizeof *spaces; i++) {
            size_t size = strlen(spaces[i]);
            if (text.size >= size && memcmp(text.data, spaces[i], size) == 0)
                text = (struct weft_bytes){ text.data + size, text.size - size };
            if (text.size >= size && memcmp(text.data + text.size - size, spaces[i], size) == 0)
                text.size -= size;
        }
    }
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
    return !table_number_parse(table_trim(cell), &number) && number.present;
}

/* Nothing if the row is too short. */
static struct weft_bytes cell_of(const struct table *table, struct weft_bytes row, size_t column)
{
    size_t count = table_split(table, row, table->cells, table->width);
    return column < count ? table->cells[column] : WEFT_EMPTY;
}

/* That sampled row has no number, yet has text above a column of numbers. If there is an earlier
 * file's `model`, it must have a number there too: in a short part, a column may by chance. */
static bool has_names_in(const struct table *table, size_t top, const struct table *model)
{
    struct weft_bytes *names = table->unplaced;
    size_t width = table_split(table, sample.rows[top].value, names, table->width);
    width = width < table->width ? width : table->width;
    for (size_t column = 0; column < width; column++)
        if (is_number(names[column]))
            return false;
    for (size_t column = 0; column < width; column++) {
        if (model && !is_number(cell_of(table, model->model_row, column)))
            continue;
        size_t numbers = 0, texts = 0;
        for (size_t row = top + 1; row < sample.count && !texts; row++) {
            struct weft_bytes cell = cell_of(table, sample.rows[row].value, column);
            numbers += is_number(cell);
            texts += cell.size && !is_number(cell);
        }
        if (numbers && !texts && table_trim(names[column]).size)
            return true;
    }
    return false;
}

static bool fills_one_cell(const struct table *table)
{
    for (size_t column = 1; column < table->width; column++)
        if (table->names[column].size)
            return false;
    return true;
}

/* The bytes between a sampled row and the next. */
static uint64_t gap_below(size_t row)
{
    return sample.rows[row + 1].offset - sample.rows[row].offset - sample.rows[row].value.size;
}

/* The second row looks like names, and the first is one cell or has a blank line below it. */
static bool has_title_above_names(struct weft_task *task, const struct table *table)
{
    if (sample.count < 3 || weft_option(task, "--no-header"))
        return false;
    struct table below = *table;
    below.width = table_split(table, sample.rows[1].value, NULL, 0);
    below.cells = weft_alloc(task, 2 * below.width * sizeof *below.cells);
    below.unplaced = below.cells + below.width;
    uint64_t mark = sample.rows[0].offset ? 0 : strlen("\xEF\xBB\xBF");
    bool is_apart = gap_below(0) > gap_below(1) && gap_below(0) != gap_below(1) + mark;
    return below.width > 1 && (is_apart || fills_one_cell(table)) && has_names_in(&below, 1, NULL);
}

/* Rows like "a;1,5", cut at the comma. */
static bool is_cut_at_decimal_commas(const struct table *table)
{
    for (size_t row = 0; row < sample.count; row++) {
        struct weft_bytes text = sample.rows[row].value;
        if (!table_has_any(text, ";"))
            return false;
        for (size_t at = 0; at < text.size; at++)
            if (text.data[at] == ',' &&
                !(at && at + 1 < text.size && isdigit((unsigned char)text.data[at - 1]) &&
                  isdigit((unsigned char)text.data[at + 1])))
                return false;
    }
    return table->separator == ',' && table->width > 1;
}

/* The first row is one cell above several, or is padded with empty ones as spreadsheets do. */
static bool starts_with_title(const struct weft_task *task, const struct table *table)
{
    if (!fills_one_cell(table))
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

static bool is_left_open(const struct weft_task *task, const struct table *table)
{
    return !table->has_header && !weft_option(task, "--no-header");
}

static const char *doubt_about_model(struct weft_task *task, const struct table *table)
{
    for (size_t column = 0; column < table->width; column++)
        if (!table_is_quoted(table, table->names[column]) &&
            table_has_any(table->names[column], "\r"))
            return "holds a CR that no LF follows; convert the line ends with `tr '\\r' '\\n'`";
    if (table->header.value.size == 5 && strncasecmp(table->header.value.data, "sep=", 4) == 0)
        return "is Excel's hint at the separator; remove that line, and give --separator";
    if (starts_with_title(task, table) || has_title_above_names(task, table))
        return "looks like a title; remove the lines above the table, check --separator, or give "
               "--no-header if it is a whole row of data";
    if (has_other_separator(task, table))
        return "is one field; name what parts the fields with --separator, or give --separator tab "
               "if there is one column";
    if (is_left_open(task, table) && is_cut_at_decimal_commas(table))
        return "seems to have ; between fields and decimal commas; give --separator ';', or "
               "--no-header if the commas do part the fields";
    if (is_left_open(task, table) && has_names_in(table, 0, NULL))
        return "looks like the names of columns; give --header, or --no-header if it is data";
    return NULL;
}

/* Each sampled row is one field, and holds what could be a separator. */
static bool is_never_cut(const struct table *table)
{
    for (size_t i = 0; i < sample.count; i++) {
        struct weft_bytes row = sample.rows[i].value;
        if (table_split(table, row, NULL, 0) > 1 || !table_has_any(row, "\t,;|"))
            return false;
    }
    return true;
}

/* Less is doubted than in the model, as any row of a table may come first in one of its parts. */
static const char *doubt_about_later(struct weft_task *task, const struct table *model,
                                     const struct table *table)
{
    struct weft_bytes row = table->header.value;
    if (model->width > 1 && is_never_cut(table) &&
        (!table->ragged || has_other_separator(task, table)))
        return "has another separator than the files before; save them all with the same";
    if (table->has_header) /* one that is in doubt differs from the model's, so is refused anyway */
        return model->width > 1 ? doubt_about_model(task, table) : NULL;
    if (row.data[row.size - 1] == '\r' || has_title_above_names(task, table))
        return doubt_about_model(task, table);
    if (is_left_open(task, table) && has_names_in(table, 0, model))
        return "looks like the names of columns; give --header if every file has them, or else "
               "remove that row, or give --no-header if it is data";
    return NULL;
}

/* False if the file has no row. */
static bool read_first_rows(struct weft_task *task, struct table *table, const char *path)
{
    if (!read_sample(task, table, path, TABLE_SAMPLE_ROWS))
        return false;
    table->model_path = path;
    table->header = sample.rows[0];
    table->model_row = table->header.value;
    table->width = table_split(table, table->header.value, NULL, 0);
    table->names = weft_alloc(task, 3 * table->width * sizeof *table->names);
    table->cells = table->names + table->width;
    table->unplaced = table->cells + table->width;
    table_split(table, table->header.value, table->names, table->width);
    return true;
}

static bool accept_unless(struct weft_task *task, const struct table *table, const char *doubt)
{
    if (doubt)
        weft_reject(task, "%s: the first row, '%.*s', %s", table->model_path,
                    TABLE_SHOWN(table->header.value), doubt);
    return !doubt;
}

bool table_take_model(struct weft_task *task, struct table *table, const char *path)
{
    return !read_first_rows(task, table, path) ||
           accept_unless(task, table, doubt_about_model(task, table));
}

bool table_check_later_file(struct weft_task *task, const struct table *model, const char *path)
{
    struct table later = *model;
    return path == model->model_path || !read_first_rows(task, &later, path) ||
           accept_unless(task, &later, doubt_about_later(task, model, &later));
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
    weft_reject(task,
                "the file's header, '%.*s', does not name the same columns as that of %s, '%.*s'; "
                "give each file the same names, separator and encoding",
                TABLE_SHOWN(table->header.value), table->model_path, TABLE_SHOWN(table->model_row));
    return false;
}
