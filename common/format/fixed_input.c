/* Records of one length. A range owns those that begin at start <= p < end. */
#include <inttypes.h>

#include "base/task_memory.h"
#include "format/window.h"

struct fixed_reader {
    struct window window;
    size_t length;
};

static ssize_t take_records(struct window *window, struct input_record *records, size_t capacity,
                            struct err *err)
{
    size_t length = CONTAINER_OF(window, struct fixed_reader, window)->length, count = 0;
    if (window_position(window) >= window->end)
        return 0;
    int whole = window_need(window, length, err);
    if (whole < 0)
        return -1;
    if (!whole && window->rest.size)
        return err_set(err, ERR_INVALID,
                       "the file ends %zu bytes into the record at byte %" PRIu64
                       ": it is cut short, or %s is not %zu",
                       window->rest.size, window_position(window),
                       setting_name(SETTING_RECORD_LENGTH), length);
    while (count < capacity && window->rest.size >= length &&
           window_position(window) < window->end) {
        uint64_t offset = window_position(window);
        records[count++] =
            (struct input_record){ SLICE_EMPTY, window_advance(window, length), offset };
    }
    return (ssize_t)count;
}

static struct record_reader *open_fixed(const Pb__FileRange *range, const struct settings *settings,
                                        struct err *err)
{
    struct fixed_reader *fixed = window_new(sizeof *fixed, range, settings, take_records);
    struct window *window = &fixed->window;
    window->reader.key_type = WRITABLE_LONG;
    window->reader.key_is_offset = true;
    window->reader.value_type = WRITABLE_BYTES;
    fixed->length = (size_t)settings_integer(settings, SETTING_RECORD_LENGTH);
    uint64_t first = divide_up(range->start, fixed->length) * fixed->length;
    return window_reader(window,
                         window_open(window, codec_by_suffix(range->file->path), first, err));
}

static enum cutting fixed_cutting(const char *path, const struct settings *settings)
{
    (void)settings;
    return codec_by_suffix(path) ? CUT_NOWHERE : CUT_ANYWHERE;
}

static int check_fixed(const struct settings *settings, struct err *err)
{
    if (!settings_has(settings, SETTING_RECORD_LENGTH))
        return err_set(err, ERR_INVALID, "fixed-length input needs -D %s=BYTES",
                       setting_name(SETTING_RECORD_LENGTH));
    uint64_t limit = task_record_limit(settings);
    if ((uint64_t)settings_integer(settings, SETTING_RECORD_LENGTH) > limit)
        return task_refuse_record(limit, err);
    return 0;
}

const struct input_format input_format_fixed = {
    .name = "fixed-length",
    .hadoop_class = "FixedLengthInputFormat",
    .open = open_fixed,
    .cutting = fixed_cutting,
    .check = check_fixed,
};
