/* Each map checks its own stretch of records, and one reducer checks where the stretches meet. */
#include <inttypes.h>
#include <stdio.h>

#include "tera.h"

#define DISORDER "this record's key is smaller than the one before it: the input is not sorted"

static const struct weft_option options[] = {
    { "--any-order", NULL, "only count and sum, as for the input of a sort" },
    { 0 },
};

/* As a value, it is followed by the path of its first record. */
struct stretch {
    uint128 checksum;
    uint64_t records, first_offset;
    char first_key[TERA_KEY_SIZE], last_key[TERA_KEY_SIZE];
};

static struct stretch total;
static const char *first_path;
static bool any_order;

static bool may_follow(const char *key)
{
    return any_order || !total.records || memcmp(total.last_key, key, TERA_KEY_SIZE) <= 0;
}

static void map(struct weft_task *task, const struct weft_record *record)
{
    if (!may_follow(record->value.data))
        weft_reject(task, DISORDER);
    if (!total.records++) {
        memcpy(total.first_key, record->value.data, TERA_KEY_SIZE);
        first_path = record->path;
        total.first_offset = record->offset;
    }
    memcpy(total.last_key, record->value.data, TERA_KEY_SIZE);
    total.checksum += weft_crc32(record->value);
}

static void emit_stretch(struct weft_task *task)
{
    if (!total.records)
        return;
    struct weft_buffer value = { 0 };
    weft_append(&value, WEFT_BYTES_OF(total));
    weft_append(&value, weft_text(first_path));
    weft_emit(task, WEFT_EMPTY, weft_contents(&value));
    weft_buffer_free(&value);
}

/* There is one key, so the stretches arrive in input order. */
static void join_stretches(struct weft_task *task, struct weft_bytes key)
{
    (void)key;
    for (struct weft_bytes value; weft_next_value(task, &value);) {
        struct stretch next;
        memcpy(&next, value.data, sizeof next);
        if (!may_follow(next.first_key))
            weft_reject(task, "%.*s, byte %" PRIu64 ": " DISORDER, (int)(value.size - sizeof next),
                        value.data + sizeof next, next.first_offset);
        memcpy(total.last_key, next.last_key, TERA_KEY_SIZE);
        total.records += next.records;
        total.checksum += next.checksum;
    }
}

static void write_report(struct weft_task *task)
{
    char hex[33];
    (void)snprintf(hex, sizeof hex, "%016" PRIx64 "%016" PRIx64, (uint64_t)(total.checksum >> 64),
                   (uint64_t)total.checksum);
    weft_emit(task, weft_text("checksum"),
              weft_text(total.checksum ? hex + strspn(hex, "0") : "0"));
    struct weft_digits digits;
    weft_emit(task, weft_text("records"), weft_decimal((int64_t)total.records, &digits));
}

static void configure(struct weft_task *task, struct weft_job *job)
{
    (void)job;
    memset(&total, 0, sizeof total);
    any_order = weft_option(task, "--any-order");
    tera_read_records(task);
    tera_require(task, "mapreduce.job.reduces", "1");
}

WEFT_JOB(.name = "teravalidate",
         .summary = "fail unless 100-byte records are sorted; writes their checksum and count",
         .example = "weft run teravalidate sorted report", .options = options,
         .configure = configure, .map = map, .map_cleanup = emit_stretch, .reduce = join_stretches,
         .reduce_cleanup = write_report);
