/* Turns lines of hexadecimal into bytes, passes them through two rounds, and prints them in
 * hexadecimal again. With `relay.tail`, the last step may repeat, and ends its lines with that. */
#include <stdio.h>
#include <stdlib.h>
#include <weft/job.h>

static struct weft_buffer line;

static void append_bytes(struct weft_bytes hex)
{
    for (size_t at = 0; at + 1 < hex.size; at += 2) {
        char byte = (char)strtol((char[]){ hex.data[at], hex.data[at + 1], '\0' }, NULL, 16);
        weft_append(&line, WEFT_BYTES_OF(byte));
    }
}

static void decode(struct weft_task *task, const struct weft_record *record)
{
    line.size = 0;
    append_bytes(record->value);
    weft_emit(task, weft_contents(&line), weft_contents(&line));
}

static void pass(struct weft_task *task, const struct weft_record *record)
{
    weft_count(task, "relay", "again", weft_round(task) == 0);
    weft_emit(task, record->value, WEFT_EMPTY);
}

/* The line is the bytes, a tab and the bytes again. */
static void encode(struct weft_task *task, const struct weft_record *record)
{
    struct weft_bytes both = record->value;
    size_t size = both.size / 2;
    if (size && memcmp(both.data, both.data + size + 1, size) != 0)
        weft_reject(task, "the key and the value differ");
    line.size = 0;
    for (size_t at = 0; at < size; at++) {
        char digits[3];
        (void)snprintf(digits, sizeof digits, "%02x", (unsigned char)both.data[at]);
        weft_append(&line, weft_text(digits));
    }
    const char *tail = weft_setting(task, "relay.tail");
    append_bytes(weft_text(tail ? tail : ""));
    weft_emit(task, weft_contents(&line), WEFT_EMPTY);
}

static void configure_encoding(struct weft_task *task, struct weft_job *job)
{
    job->repeat_while = weft_setting(task, "relay.tail") ? "never" : NULL;
}

static const struct weft_job encoding = { .configure = configure_encoding,
                                          .map = encode,
                                          .map_only = true };
static const struct weft_job passing = {
    .map = pass, .map_only = true, .repeat_while = "again", .next = &encoding
};

WEFT_JOB(.name = "relay", .map = decode, .map_only = true, .next = &passing);
