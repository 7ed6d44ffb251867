/* Reads tab-separated lines, for the examples. */
#pragma once

#include <weft/job.h>

/* Counted from 1. Empty if the line has too few. */
static inline struct weft_bytes column(struct weft_bytes line, int number)
{
    const char *start = line.data, *end = line.data + line.size;
    for (;;) {
        const char *tab = memchr(start, '\t', (size_t)(end - start));
        if (--number == 0)
            return (struct weft_bytes){ start, (size_t)((tab ? tab : end) - start) };
        if (!tab)
            return WEFT_EMPTY;
        start = tab + 1;
    }
}

/* Anything but a whole number of up to 18 digits ends the job. */
static inline int64_t integer_column(struct weft_task *task, struct weft_bytes line, int number)
{
    struct weft_bytes text = column(line, number);
    size_t sign = text.size && text.data[0] == '-', at = sign;
    int64_t value = 0;
    for (; at < text.size && at < sign + 18 && text.data[at] >= '0' && text.data[at] <= '9'; at++)
        value = value * 10 + (text.data[at] - '0');
    if (at == sign || at < text.size)
        weft_reject(task, "column %d is not a whole number of up to 18 digits%s", number,
                    line.size ? "" : ", as the line is blank; remove it");
    return sign ? -value : value;
}
