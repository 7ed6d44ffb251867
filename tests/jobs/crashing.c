/* Crashes at the line "boom". -D how is segfault, abort or overflow. -D where is map, combine,
 * reduce, reader (its own) or read (the map that this reader calls). */
#include <stdlib.h>
#include <weft/job.h>

static volatile int *volatile nowhere;
static volatile bool forever = true;

__attribute__((noinline)) static int recurse(int depth)
{
    volatile char frame[256] = { (char)depth };
    return forever ? recurse(depth + 1) + frame[0] : 0;
}

static bool is(struct weft_task *task, const char *setting, const char *value)
{
    return strcmp(weft_setting(task, setting), value) == 0;
}

__attribute__((noinline)) static void crash_at_boom(struct weft_task *task, const char *where,
                                                    struct weft_bytes text)
{
    if (!is(task, "where", where) || text.size != 4 || memcmp(text.data, "boom", 4) != 0)
        return;
    if (is(task, "how", "abort"))
        abort();
    *nowhere = is(task, "how", "overflow") ? recurse(0) : 0; /* the segfault */
}

static void map(struct weft_task *task, const struct weft_record *record)
{
    crash_at_boom(task, "map", record->value);
    crash_at_boom(task, "read", record->value);
    weft_emit(task, record->value, WEFT_EMPTY);
}

static void combine(struct weft_task *task, struct weft_bytes key)
{
    crash_at_boom(task, "combine", key);
    weft_emit(task, key, WEFT_EMPTY);
}

static void reduce(struct weft_task *task, struct weft_bytes key)
{
    crash_at_boom(task, "reduce", key);
}

static void read_range(struct weft_task *task, const struct weft_range *range)
{
    crash_at_boom(task, "reader", weft_text("boom"));
    (void)weft_map(task, &(struct weft_record){
                             .value = weft_text("boom"), .path = range->path, .offset = 77 });
}

static void configure(struct weft_task *task, struct weft_job *job)
{
    job->read = is(task, "where", "read") || is(task, "where", "reader") ? read_range : NULL;
}

WEFT_JOB(.configure = configure, .map = map, .combine = combine, .reduce = reduce);
