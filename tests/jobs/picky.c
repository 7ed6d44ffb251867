/* Logs each record, and fails on the line that `picky.map`, `picky.crash` or `picky.reduce` names,
 * unless the file "allowed" was shipped with something in it. */
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <weft/job.h>

static bool is_named(struct weft_task *task, const char *setting, struct weft_bytes line)
{
    const char *named = weft_setting(task, setting);
    struct stat allowed;
    return named && strlen(named) == line.size && memcmp(named, line.data, line.size) == 0 &&
           (stat("allowed", &allowed) < 0 || allowed.st_size == 0);
}

static void map(struct weft_task *task, const struct weft_record *record)
{
    (void)fprintf(stderr, "map saw %.*s\n", (int)record->value.size, record->value.data);
    if (is_named(task, "picky.crash", record->value))
        (void)raise(SIGKILL);
    if (is_named(task, "picky.map", record->value))
        weft_fail(task, "will not map this");
    weft_emit(task, record->value, WEFT_EMPTY);
}

static void reduce(struct weft_task *task, struct weft_bytes key)
{
    (void)fprintf(stderr, "reduce saw %.*s\n", (int)key.size, key.data);
    if (is_named(task, "picky.reduce", key))
        weft_fail(task, "will not reduce this");
    weft_emit(task, key, WEFT_EMPTY);
}

WEFT_JOB(.name = "picky", .map = map, .reduce = reduce);
