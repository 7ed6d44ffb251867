/* Between the files behind table.h. */
#pragma once

#include "table.h"

#define TABLE_SAMPLE_ROWS 16

/* Returns how many cells the row has, and stores up to `capacity` of them. */
size_t table_split(const struct table *table, struct weft_bytes row, struct weft_bytes *cells,
                   size_t capacity);
/* Whether the row has nothing but separators, spaces and empty quotes. */
bool table_is_blank(const struct table *table, struct weft_bytes row);
/* The columns that have this name, or failing that have it in another letter case. Returns how
 * many, and sets `*column` to the last. */
size_t table_find_name(const struct table *table, struct weft_bytes name, size_t *column);
/* Without the spaces, tabs and no-break spaces around it. */
struct weft_bytes table_trim(struct weft_bytes text);

/* Makes this file the model, unless it has no row. */
bool table_take_model(struct weft_task *task, struct table *table, const char *path);
/* Looks at the first rows of any file, for signs that it was not saved as the model was. */
bool table_check_later_file(struct weft_task *task, const struct table *model, const char *path);
/* Reads a file's header, and matches it with the model's. */
bool table_enter_file(struct weft_task *task, struct table *table, const char *path);

static inline bool table_has_any(struct weft_bytes text, const char *set)
{
    for (size_t at = 0; at < text.size; at += 64)
        if (weft_match(text.data + at, text.size - at, set))
            return true;
    return false;
}

static inline bool table_is_ascii(struct weft_bytes text)
{
    for (size_t at = 0; at < text.size; at++)
        if (text.data[at] & 0x80)
            return false;
    return true;
}
