/* weft run examples/mean.c LOG OUTPUT
 * Reads USER<TAB>TIME<TAB>PAGE<TAB>BYTES, and writes USER<TAB>MEAN of the bytes.
 *
 * weft may combine any number of times, and a mean of means is wrong. So values are a sum and a
 * count, which add up the same in any grouping, and only reduce divides. */
#include <stdio.h>

#include "columns.h"

struct tally {
    __int128 sum; /* exact, where a double's rounding would depend on the grouping */
    int64_t count;
} __attribute__((packed)); /* values are not aligned */

static void map(struct weft_task *task, const struct weft_record *record)
{
    struct tally one = { integer_column(task, record->value, 4), 1 };
    weft_emit(task, column(record->value, 1), WEFT_BYTES_OF(one));
}

static void add(void *into, const void *from)
{
    struct tally *total = into;
    const struct tally *more = from;
    total->sum += more->sum;
    total->count += more->count;
}

static void reduce(struct weft_task *task, struct weft_bytes user)
{
    struct tally total = { 0 };
    for (struct weft_bytes value; weft_next_value(task, &value);)
        add(&total, value.data);
    char mean[32];
    (void)snprintf(mean, sizeof mean, "%.3f", (double)total.sum / (double)total.count);
    weft_emit(task, user, weft_text(mean));
}

WEFT_JOB(.map = map, .fold = add, .fold_size = sizeof(struct tally), .reduce = reduce);
