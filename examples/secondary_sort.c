/* weft run examples/secondary_sort.c LOG OUTPUT
 * Reads USER<TAB>TIME<TAB>PAGE, and writes USER<TAB>PAGE PAGE ... with the latest page first.
 *
 * The time is part of the key, so weft sorts by it; the group is the user alone, so one call of
 * reduce gets all of a user's pages. */
#include "columns.h"

static void map(struct weft_task *task, const struct weft_record *record)
{
    static struct weft_buffer key;
    key.size = 0;
    weft_key_add_text(&key, column(record->value, 1), WEFT_ASCENDING);
    weft_key_add_int64(&key, integer_column(task, record->value, 2), WEFT_DESCENDING);
    weft_emit(task, weft_contents(&key), column(record->value, 3));
}

static size_t without_time(struct weft_bytes key)
{
    return key.size - sizeof(int64_t);
}

static void reduce(struct weft_task *task, struct weft_bytes group)
{
    static struct weft_buffer user, pages;
    user.size = pages.size = 0;
    weft_key_take_text(&group, WEFT_ASCENDING, &user);
    for (struct weft_bytes page; weft_next_value(task, &page);) {
        weft_append(&pages, page);
        weft_append(&pages, weft_text(" "));
    }
    pages.size--;
    weft_emit(task, weft_contents(&user), weft_contents(&pages));
}

WEFT_JOB(.map = map, .group_size = without_time, .reduce = reduce);
