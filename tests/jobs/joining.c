/* Joins each key's values in order, which a combiner may lawfully do any number of times. With
 * -D joining.invert=1 its combiner breaks the law, by turning the order of keys upside down. */
#include <stdio.h>
#include <stdlib.h>
#include <weft/job.h>

static void map(struct weft_task *task, const struct weft_record *record)
{
    struct weft_words words = weft_words(record->value, " ");
    struct weft_bytes key, value;
    if (weft_next_word(&words, &key) && weft_next_word(&words, &value))
        weft_emit(task, key, value);
}

static void join(struct weft_task *task, struct weft_bytes key)
{
    char *joined = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&joined, &size);
    for (struct weft_bytes value; weft_next_value(task, &value);)
        (void)fprintf(stream, "%.*s,", (int)value.size, value.data);
    (void)fclose(stream);
    weft_emit(task, key, (struct weft_bytes){ joined, size - 1 });
    free(joined);
}

static void combine(struct weft_task *task, struct weft_bytes key)
{
    char inverted = (char)('a' + 'z' - key.data[0]);
    join(task, weft_setting(task, "joining.invert") ? WEFT_BYTES_OF(inverted) : key);
}

WEFT_JOB(.name = "joining", .map = map, .combine = combine, .reduce = join);
