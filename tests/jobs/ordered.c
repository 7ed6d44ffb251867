/* Reads GROUP,DOUBLE,TEXT,INTEGER,VALUE. Sorts by the first four: text descending, numbers not.
 * Reduce writes the group, then its first `--take` records as read back from their keys. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <weft/job.h>

static const struct weft_option options[] = {
    { "--take", "N", "values to read from each group" },
    { "--total", NULL, "ranges of groups" },
    { "--by-first-byte", NULL, "a partitioner" },
    { 0 },
};

static struct weft_bytes next_field(struct weft_bytes *line)
{
    const char *comma = memchr(line->data, ',', line->size);
    struct weft_bytes field = { line->data, (size_t)(comma - line->data) };
    *line = (struct weft_bytes){ comma + 1, line->size - field.size - 1 };
    return field;
}

static void map(struct weft_task *task, const struct weft_record *record)
{
    struct weft_buffer key = { 0 };
    struct weft_bytes line = record->value;
    weft_key_add_text(&key, next_field(&line), WEFT_DESCENDING);
    weft_key_add_double(&key, strtod(next_field(&line).data, NULL), WEFT_ASCENDING);
    weft_key_add_text(&key, next_field(&line), WEFT_DESCENDING);
    weft_key_add_int64(&key, strtoll(next_field(&line).data, NULL, 10), WEFT_ASCENDING);
    weft_emit(task, weft_contents(&key), line);
    weft_buffer_free(&key);
    weft_count(task, "Ordered", "Mapped", 1);
}

static size_t group_size(struct weft_bytes key)
{
    struct weft_bytes rest = key;
    weft_key_take_text(&rest, WEFT_DESCENDING, NULL);
    return key.size - rest.size;
}

static uint32_t by_first_byte(struct weft_bytes group, uint32_t count)
{
    (void)count;
    return (unsigned char)~group.data[0];
}

static void reduce(struct weft_task *task, struct weft_bytes group)
{
    struct weft_buffer line = { 0 };
    weft_append(&line, weft_text("group "));
    weft_key_take_text(&group, WEFT_DESCENDING, &line);
    weft_emit(task, weft_contents(&line), WEFT_EMPTY);
    long left = strtol(weft_option(task, "--take"), NULL, 10);
    for (struct weft_bytes value; left-- > 0 && weft_next_value(task, &value);) {
        struct weft_bytes key = weft_whole_key(task);
        char number[40];
        line.size = 0;
        weft_key_take_text(&key, WEFT_DESCENDING, &line);
        (void)snprintf(number, sizeof number, ",%g,", weft_key_take_double(&key, WEFT_ASCENDING));
        weft_append(&line, weft_text(number));
        weft_key_take_text(&key, WEFT_DESCENDING, &line);
        (void)snprintf(number, sizeof number, ",%" PRId64 ",",
                       weft_key_take_int64(&key, WEFT_ASCENDING));
        weft_append(&line, weft_text(number));
        weft_append(&line, value);
        weft_emit(task, weft_contents(&line), WEFT_EMPTY);
    }
    weft_buffer_free(&line);
}

static void configure(struct weft_task *task, struct weft_job *job)
{
    job->total_order = weft_option(task, "--total");
    job->partition = weft_option(task, "--by-first-byte") ? by_first_byte : NULL;
}

WEFT_JOB(.options = options, .configure = configure, .map = map, .group_size = group_size,
         .reduce = reduce);
