/* INPUTs 0 and 2 have maps of their own, and there is none for 3. INPUT 1 is a side input, which
 * the first map lists and reads. */
#include <weft/job.h>

static void map_left(struct weft_task *task, const struct weft_record *record)
{
    weft_emit(task, record->value, weft_text("left"));
}

static void map_right(struct weft_task *task, const struct weft_record *record)
{
    weft_emit(task, record->value, weft_text("right"));
}

static bool take_until_stop(struct weft_task *task, const struct weft_record *record)
{
    struct weft_digits digits;
    if (record->value.size == 3 && memcmp(record->value.data, "bad", 3) == 0)
        weft_reject(task, "a bad record");
    weft_emit(task, record->value, weft_decimal(record->input, &digits));
    return record->value.size != 4 || memcmp(record->value.data, "stop", 4) != 0;
}

static void read_side_input(struct weft_task *task)
{
    if (weft_task_number(task) != 0)
        return;
    struct weft_digits digits;
    weft_emit(task, weft_text("inputs"), weft_decimal(weft_input_count(task), &digits));
    weft_read_input(task, 1, take_until_stop);
    const char *path, *last = NULL;
    uint64_t size;
    for (size_t i = 0; (path = weft_input_file(task, 1, i, &size)); i++, last = path)
        weft_emit(task, weft_text(strrchr(path, '/')), weft_decimal((int64_t)size, &digits));
    weft_read_file(task, last, take_until_stop);
    char tail[10];
    struct weft_file *file = weft_open(task, last, 2);
    weft_emit(task, weft_text("tail"),
              (struct weft_bytes){ tail, weft_read(file, tail, sizeof tail) });
    weft_close(file);
}

WEFT_JOB(.input_maps = { [0] = map_left, [2] = map_right }, .side_inputs = 1 << 1,
         .map_setup = read_side_input);
