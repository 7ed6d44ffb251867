/* What the command line says about a table: its dialect, and the columns to use. */
#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "table_internal.h"

static bool read_separator(struct weft_task *task, struct table *table)
{
    const char *typed = weft_option(task, "--separator");
    if (!typed || strcasecmp(typed, "tab") == 0 || strcmp(typed, "\\t") == 0)
        typed = "\t";
    table->separator = table->marks[0] = *typed;
    if (strlen(typed) == 1 && !isalnum((unsigned char)*typed) && !strchr("\"\r\n.-", *typed))
        return true;
    weft_reject(task,
                "--separator is '%s' but must be `tab` or one ASCII character such as , ; or |",
                typed);
    return false;
}

/* The later of the two flags wins. */
static bool is_on(const struct weft_task *task, const char *on, const char *off, bool otherwise)
{
    const char *name, *argument;
    for (size_t i = 0; weft_option_at(task, i, &name, &argument); i++)
        otherwise = strcmp(name, on) == 0 || (otherwise && strcmp(name, off) != 0);
    return otherwise;
}

/* Cutting a row trusts the csv format to have checked its quoting. */
static bool choose_csv_input(struct weft_task *task, struct table *table)
{
    const char *const needed[][2] = { { "mapred.input.format.class", "csv" },
                                      { "weft.csv.separator", table->marks } };
    for (size_t i = 0; i < 2; i++) {
        weft_default(task, needed[i][0], needed[i][1]);
        const char *value = weft_setting(task, needed[i][0]);
        if (!value || strcmp(value, needed[i][1]) != 0) {
            weft_reject(task, "quoted fields need %s to be '%s'; leave it out, or give --no-quotes",
                        needed[i][0], needed[i][1]);
            return false;
        }
    }
    table->marks[1] = '"';
    return true;
}

bool table_open(struct weft_task *task, struct table *table, uint32_t first_input, uint32_t inputs)
{
    *table = (struct table){ .has_header = is_on(task, "--header", "--no-header", false),
                             .ragged = weft_option(task, "--ragged") != NULL };
    if (weft_option(task, "--output-header") && !table->has_header) {
        weft_reject(task, "--output-header needs --header, as the names come from the input");
        return false;
    }
    if (!read_separator(task, table) ||
        (is_on(task, "--quotes", "--no-quotes", table->separator != '\t') &&
         !choose_csv_input(task, table)))
        return false;
    const char *path;
    for (uint32_t input = first_input; input < first_input + inputs; input++)
        for (size_t i = 0; !table->width && (path = weft_input_file(task, input, i, NULL)); i++)
            if (!table_take_model(task, table, path))
                return false;
    return true;
}

/* The number of a column, or 0 if the text is none. */
static size_t column_number(struct weft_bytes text)
{
    bool is_number = text.size <= 6 && strspn(text.data, "0123456789") == text.size;
    return is_number && text.size ? strtoul(text.data, NULL, 10) : 0;
}

static bool find_column(struct weft_task *task, struct table *table, const char *option,
                        struct weft_bytes typed, size_t *column)
{
    size_t number = column_number(typed), named = table_find_name(table, typed, column);
    if (named == 1)
        return true;
    *column = number ? number - 1 : 0;
    bool unchecked = !table->width && (number || table->has_header);
    if (unchecked || (number && (number <= table->width || (table->ragged && !table->has_header))))
        return true;
    if (named)
        weft_reject(task, "%s %.*s: %zu columns of %s have that name; give the column's number",
                    option, TABLE_SHOWN(typed), named, table->model_path);
    else if (!number && !table->has_header)
        weft_reject(task, "%s '%.*s': give a column's number, from 1, or add --header to use names",
                    option, TABLE_SHOWN(typed));
    else
        weft_reject(task,
                    "%s %.*s: %s has no such column; its first row has %zu: '%.*s'. Check the "
                    "column, --separator and --quotes, and remove any title above the table",
                    option, TABLE_SHOWN(typed), table->model_path, table->width,
                    TABLE_SHOWN(table->header.value));
    return false;
}

bool table_find_columns(struct weft_task *task, struct table *table, const char *option,
                        const char *list, struct table_columns *columns)
{
    for (bool more = true; more;) {
        if (columns->count == TABLE_MOST_COLUMNS) {
            weft_reject(task, "%s: at most %d columns can be given", option, TABLE_MOST_COLUMNS);
            return false;
        }
        size_t *column = &columns->at[columns->count++];
        struct weft_bytes item = weft_text(list);
        if (!table_find_name(table, item, column)) /* a name may have commas */
            item.size = strcspn(list, ",");
        if (!find_column(task, table, option, table_trim(item), column))
            return false;
        if (table->width && *column >= table->width) { /* ragged */
            table->width = *column + 1;
            table->cells = weft_alloc(task, table->width * sizeof *table->cells);
        }
        more = list[item.size] != '\0';
        list += item.size + more;
    }
    return true;
}

bool table_option_columns(struct weft_task *task, struct table *table, const char *option,
                          struct table_columns *columns)
{
    const char *name, *list;
    for (size_t i = 0; weft_option_at(task, i, &name, &list); i++)
        if (strcmp(name, option) == 0 && !table_find_columns(task, table, option, list, columns))
            return false;
    return true;
}
