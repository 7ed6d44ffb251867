/* What the table jobs share: their options, columns and rows.
 *
 * A cell is kept as it would be written: in quotes only if it needs them. So equal cells are equal
 * bytes, and cells joined by the separator are a row of output.
 * A function that returns false has failed the task, unless it says otherwise. */
#pragma once

#include "table_number.h"

/* clang-format off */
#define TABLE_OPTIONS \
    { "--separator", "CHAR", "between fields, in and out; default: tab" }, \
    { "--quotes", NULL, "fields may be quoted as in CSV; default unless tab-separated" }, \
    { "--no-quotes", NULL, "quotes are plain text" }, \
    { "--header", NULL, "each file's first row names the columns" }, \
    { "--no-header", NULL, "the first row is data, even if it looks like names" }, \
    { "--output-header", NULL, "with --header, start each part with a row of names" }
/* clang-format on */

#define TABLE_MOST_COLUMNS 64 /* in one list */

struct table_columns {
    size_t count;
    size_t at[TABLE_MOST_COLUMNS]; /* from 0 */
};

/* Its memory lasts until the attempt ends. */
struct table {
    char separator;
    char marks[3]; /* the separator, and a quote if fields may be quoted */
    bool has_header, ragged;

    /* From the first file that has a row. With none, `width` is 0. */
    const char *model_path;
    struct weft_bytes model_row;
    size_t width;
    struct weft_bytes *names; /* the cells of its first row */

    /* The file being read, if files have headers. */
    const char *path;
    struct weft_record header;
    size_t *places;              /* where its columns belong, or NULL if they are in order */
    struct weft_bytes *unplaced; /* room for a row in its own order */

    struct weft_bytes *cells; /* of the row just read */
};

/* For configure. Reads the options, chooses the input format, and looks at the first rows of those
 * INPUTs to refuse what would be misread. */
bool table_open(struct weft_task *task, struct table *table, uint32_t first_input, uint32_t inputs);
/* Adds the columns that an option's argument lists. */
bool table_find_columns(struct weft_task *task, struct table *table, const char *option,
                        const char *list, struct table_columns *columns);
/* The same for each use of an option. */
bool table_option_columns(struct weft_task *task, struct table *table, const char *option,
                          struct table_columns *columns);

/* Fills in `cells`, which borrow from the record. False also for a header or a blank row. */
bool table_read_row(struct weft_task *task, struct table *table, const struct weft_record *record);
/* Appends those of `cells`, with separators between them. */
void table_append_cells(const struct table *table, const struct weft_bytes *cells,
                        const struct table_columns *columns, struct weft_buffer *out);
bool table_parse_cell(struct weft_task *task, const struct table *table, size_t column,
                      struct table_number *number);

/* The number in a cell of the row just read from `record`. */
static inline bool table_read_number(struct weft_task *task, const struct table *table,
                                     const struct weft_record *record, size_t column,
                                     struct table_number *number)
{
    struct weft_bytes cell = table->cells[column];
    return (cell.data + cell.size - record->value.data >= 8 &&
            table_number_parse_short(cell, number)) ||
           table_parse_cell(task, table, column, number);
}

/* Those cells of the row just read, with separators between them. May point into `scratch`. */
static inline struct weft_bytes table_key(const struct table *table,
                                          const struct table_columns *columns,
                                          struct weft_buffer *scratch)
{
    if (columns->count == 1)
        return table->cells[columns->at[0]];
    scratch->size = 0;
    table_append_cells(table, table->cells, columns, scratch);
    return weft_contents(scratch);
}

static inline void table_append_separator(const struct table *table, struct weft_buffer *out)
{
    weft_append(out, (struct weft_bytes){ &table->separator, 1 });
}

static inline bool table_same(struct weft_bytes a, struct weft_bytes b)
{
    return a.size == b.size && memcmp(a.data, b.data, a.size) == 0;
}

static inline bool table_is_quoted(const struct table *table, struct weft_bytes cell)
{
    return table->marks[1] && cell.size && *cell.data == '"';
}

/* The arguments of a "%.*s" that quotes input in a message. */
#define TABLE_SHOWN(bytes) (int)((bytes).size < 80 ? (bytes).size : 80), (bytes).data
