/* Reads records that start with '>', and writes <RECORD@OFFSET>, also to the output "copy". */
#include <weft/job.h>

static const struct weft_option options[] = {
    { "--sort", NULL, "in total order" },
    { "--whole", NULL, "do not cut files" },
    { 0 },
};

static void read_range(struct weft_task *task, const struct weft_range *range)
{
    weft_count(task, "Formats", "Ranges", 1);
    struct weft_file *file = weft_open(task, range->path, range->start);
    struct weft_buffer text = { 0 };
    struct weft_record record = { .path = range->path, .input = range->input };
    bool inside = false, wanted = true;
    for (uint64_t at = range->start; wanted; at++) {
        char byte;
        bool ended = weft_read(file, &byte, 1) == 0;
        if (!ended && byte != '>') {
            weft_append(&text, WEFT_BYTES_OF(byte));
            continue;
        }
        record.value = weft_contents(&text);
        wanted = (!inside || weft_map(task, &record)) && !ended && at < range->end;
        inside = true;
        record.offset = at;
        text.size = 0;
    }
    weft_buffer_free(&text);
    weft_close(file);
}

static void map(struct weft_task *task, const struct weft_record *record)
{
    struct weft_digits digits;
    if (record->value.size == 3 && memcmp(record->value.data, "bad", 3) == 0)
        weft_reject(task, "a bad record");
    weft_emit(task, record->value, weft_decimal((int64_t)record->offset, &digits));
    if (!weft_option(task, "--sort"))
        weft_emit_to(task, "copy", record->value, WEFT_EMPTY);
}

static void write_record(struct weft_task *task, struct weft_bytes key, struct weft_bytes value)
{
    weft_write(task, weft_text("<"));
    weft_write(task, key);
    weft_write(task, weft_text("@"));
    weft_write(task, value);
    weft_write(task, weft_text(">"));
}

static void configure(struct weft_task *task, struct weft_job *job)
{
    job->total_order = weft_option(task, "--sort");
    job->map_only = !job->total_order;
    job->whole_files = weft_option(task, "--whole");
}

WEFT_JOB(.options = options, .configure = configure, .read = read_range, .map = map,
         .write = write_record);
