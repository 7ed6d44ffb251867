/* Cuts a table's rows into cells, and joins them again. */
#include "table_internal.h"

static struct weft_bytes without_needless_quotes(const struct table *table, struct weft_bytes cell)
{
    if (cell.size < 2 || *cell.data != '"' || cell.data[cell.size - 1] != '"')
        return cell;
    struct weft_bytes text = { cell.data + 1, cell.size - 2 };
    const char special[] = { table->separator, '"', '\n', '\r', '\0' };
    return table_has_any(text, special) ? cell : text;
}

/* Inlined for each value of `quoted`, so that the loop for plain rows has no test for quotes. */
__attribute__((always_inline)) static inline size_t split(const struct table *table, bool quoted,
                                                          struct weft_bytes row,
                                                          struct weft_bytes *cells, size_t capacity)
{
    size_t count = 0, start = 0, quotes = 0;
    for (size_t block = 0; block < row.size; block += 64) {
        uint64_t marks = weft_match(row.data + block, row.size - block, table->marks);
        for (; marks; marks &= marks - 1) {
            size_t at = block + (size_t)__builtin_ctzll(marks);
            if (quoted && row.data[at] == '"') {
                quotes++;
            } else if (quotes % 2 == 0) {
                if (count < capacity)
                    cells[count] = (struct weft_bytes){ row.data + start, at - start };
                count++;
                start = at + 1;
            }
        }
    }
    if (count < capacity)
        cells[count] = (struct weft_bytes){ row.data + start, row.size - start };
    for (size_t i = 0; quotes && i <= count && i < capacity; i++)
        cells[i] = without_needless_quotes(table, cells[i]);
    return count + 1;
}

size_t table_split(const struct table *table, struct weft_bytes row, struct weft_bytes *cells,
                   size_t capacity)
{
    return split(table, table->marks[1], row, cells, capacity);
}

bool table_is_blank(const struct table *table, struct weft_bytes row)
{
    for (size_t at = 0; at < row.size; at++) {
        if (table->marks[1] && row.size - at >= 2 && memcmp(row.data + at, "\"\"", 2) == 0)
            at += 2;
        if (at < row.size && row.data[at] != table->separator && row.data[at] != ' ')
            return false;
    }
    return true;
}

static bool is_below_header(struct weft_task *task, struct table *table,
                            const struct weft_record *record, struct weft_bytes row)
{
    if (record->path != table->path && !table_enter_file(task, table, record->path))
        return false;
    if (record->offset == table->header.offset)
        return false;
    if (table->width == 1 || !table_same(row, table->header.value))
        return true;
    weft_reject(task, "the header comes again; give the files that were joined as they are");
    return false;
}

static bool pad_row(struct weft_task *task, const struct table *table, struct weft_bytes row,
                    struct weft_bytes *cells, size_t count)
{
    if (table->ragged) {
        for (; count < table->width; count++)
            cells[count] = (struct weft_bytes){ row.data, 0 };
        return true;
    }
    weft_reject(task, "the row '%.*s' has %zu field%s, but the first row of %s has %zu; %s",
                TABLE_SHOWN(row), count, count == 1 ? "" : "s", table->model_path, table->width,
                !table->marks[1] && table_has_any(row, "\"") ? "give --quotes if fields are quoted"
                : count == table->width + 1 && row.data[row.size - 1] == table->separator
                    ? "remove the separator at its end, or end every row with one"
                : count < table->width ? "complete the short row, or remove it if it is a note"
                                       : "a field that holds the separator, as with a decimal "
                                         "comma, must be quoted");
    return false;
}

bool table_read_row(struct weft_task *task, struct table *table, const struct weft_record *record)
{
    struct weft_bytes row = record->value;
    if (row.size >= 3 && memcmp(row.data, "\xef\xbb\xbf", 3) == 0) /* files that were joined */
        row = (struct weft_bytes){ row.data + 3, row.size - 3 };
    if (!row.size ||
        ((*row.data == table->separator || *row.data == '"' || *row.data == ' ') &&
         table_is_blank(table, row)) ||
        (table->has_header && !is_below_header(task, table, record, row)))
        return false;
    struct weft_bytes *cells = table->places ? table->unplaced : table->cells;
    size_t count = table->marks[1] ? table_split(table, row, cells, table->width)
                                   : split(table, false, row, cells, table->width);
    if (count != table->width && !pad_row(task, table, row, cells, count))
        return false;
    for (size_t i = 0; table->places && i < table->width; i++)
        table->cells[table->places[i]] = cells[i];
    return true;
}

static const char *explain_number(const struct table *table, struct weft_bytes cell,
                                  const char *otherwise)
{
    if (!table->marks[1] && *cell.data == '"')
        return "is not a number; give --quotes if fields are quoted";
    if (table_has_any(cell, "0123456789") && !table_is_ascii(cell))
        return "is not a number; it has a character outside ASCII, such as a no-break space, a "
               "typographic minus or a currency sign";
    return otherwise;
}

bool table_parse_cell(struct weft_task *task, const struct table *table, size_t column,
                      struct table_number *number)
{
    struct weft_bytes cell = table->cells[column];
    const char *fault = table_number_parse(cell, number);
    if (fault && (fault = table_number_parse(table_trim(cell), number)))
        fault = explain_number(table, table_trim(cell), fault);
    if (fault && table->has_header)
        weft_reject(task, "column %.*s: '%.*s' %s", TABLE_SHOWN(table->names[column]),
                    TABLE_SHOWN(cell), fault);
    else if (fault)
        weft_reject(task, "column %zu: '%.*s' %s", column + 1, TABLE_SHOWN(cell), fault);
    return !fault;
}

void table_append_cells(const struct table *table, const struct weft_bytes *cells,
                        const struct table_columns *columns, struct weft_buffer *out)
{
    for (size_t i = 0; i < columns->count; i++) {
        if (i)
            table_append_separator(table, out);
        weft_append(out, cells[columns->at[i]]);
    }
}
