/* The formats that read lines. A range from `start` to `end` owns the lines that begin at
 * start < p <= end, and the first range also the one at 0. */
#include "format/text_input.h"

#include "format/lines.h"
#include "format/step_lines.h"

struct line_reader {
    struct window window;
    struct line_finder finder;
    struct slice separator; /* of key-value input */
    bool is_from_step;
};

static size_t take_buffered(struct line_reader *lines, struct input_record *records,
                            size_t capacity)
{
    struct window *window = &lines->window;
    return lines_take(&lines->finder, &window->rest, window->at_end_of_file,
                      window_position(window), records, capacity);
}

static ssize_t take_lines(struct window *window, struct input_record *records, size_t capacity,
                          struct err *err)
{
    struct line_reader *lines = CONTAINER_OF(window, struct line_reader, window);
    size_t count = 0;
    while (window_position(window) <= window->end &&
           (count = take_buffered(lines, records, capacity)) == 0 && !window->at_end_of_file)
        if (window_fill(window, err) < 0)
            return -1;
    while (count && records[count - 1].offset > window->end)
        count--;
    if (!lines->is_from_step)
        return (ssize_t)text_drop_bom(window, records, count);
    step_lines_unescape(records, count);
    return (ssize_t)count;
}

/* The line that straddles the start belongs to an earlier range, and may be of any length. */
static int skip_first_line(struct line_reader *lines, struct err *err)
{
    struct window *window = &lines->window;
    struct input_record skipped;
    while (window_position(window) <= window->end && !take_buffered(lines, &skipped, 1) &&
           !window->at_end_of_file) {
        window_advance(window, lines->finder.scanned);
        lines->finder.scanned = 0;
        if (window_fill(window, err) < 0)
            return -1;
    }
    return 0;
}

static struct line_reader *new_lines(const Pb__FileRange *range, const struct settings *settings)
{
    struct line_reader *lines = window_new(sizeof *lines, range, settings, take_lines);
    lines->window.reader.key_type = WRITABLE_LONG;
    lines->window.reader.key_is_offset = true;
    lines->finder.lone_cr_ends_line = settings_follow_hadoop(settings);
    lines->is_from_step = text_ends_with(range->file->path, STEP_LINES_SUFFIX);
    return lines;
}

static struct record_reader *start_lines(struct line_reader *lines, uint64_t offset,
                                         const struct settings *settings, struct err *err)
{
    int rc = text_open(&lines->window, offset, settings, err);
    if (rc == 0 && lines->window.range->start)
        rc = skip_first_line(lines, err);
    else if (rc == 0)
        rc = text_refuse_cr_line_ends(&lines->window, settings, err);
    return window_reader(&lines->window, rc);
}

static struct record_reader *open_text(const Pb__FileRange *range, const struct settings *settings,
                                       struct err *err)
{
    if (settings_has(settings, SETTING_RECORD_DELIMITER))
        return delimited_open(range, settings, err);
    return start_lines(new_lines(range, settings), range->start, settings, err);
}

static int check_text(const struct settings *settings, struct err *err)
{
    return settings_refuse_empty(settings, SETTING_RECORD_DELIMITER, err);
}

const struct input_format input_format_text = {
    .name = "text",
    .hadoop_class = "TextInputFormat",
    .open = open_text,
    .cutting = text_cutting,
    .check = check_text,
};

const struct input_format input_format_combined = {
    .name = "combined",
    .hadoop_class = "CombineTextInputFormat",
    .open = open_text,
    .cutting = text_cutting,
    .check = check_text,
    .split_rule = SPLIT_COMBINING_FILES,
};

/* These ranges own start <= p < end: the usual rule cannot part a first line of one byte from the
 * second. */
static struct record_reader *open_nline(const Pb__FileRange *range, const struct settings *settings,
                                        struct err *err)
{
    const struct codec *codec = codec_by_suffix(range->file->path);
    if (codec) {
        err_format(err, ERR_INVALID, "N-line input cannot be compressed; unpack this %s file first",
                   codec->name);
        return NULL;
    }
    struct line_reader *lines = new_lines(range, settings);
    lines->window.end -= lines->window.end != 0;
    return start_lines(lines, range->start - (range->start != 0), settings, err);
}

const struct input_format input_format_nline = {
    .name = "n-line",
    .hadoop_class = "NLineInputFormat",
    .open = open_nline,
    .cutting = text_cutting,
    .split_rule = SPLIT_BY_LINES,
};

static ssize_t take_pairs(struct window *window, struct input_record *records, size_t capacity,
                          struct err *err)
{
    struct slice separator = CONTAINER_OF(window, struct line_reader, window)->separator;
    ssize_t count = take_lines(window, records, capacity, err);
    for (ssize_t i = 0; i < count; i++) {
        struct slice line = records[i].value;
        const char *found = memmem(line.data, line.size, separator.data, separator.size);
        size_t key_size = found ? (size_t)(found - line.data) : line.size;
        records[i].key = (struct slice){ line.data, key_size };
        records[i].value = slice_from(line, found ? key_size + separator.size : line.size);
    }
    return count;
}

static struct record_reader *open_pairs(const Pb__FileRange *range, const struct settings *settings,
                                        struct err *err)
{
    struct line_reader *lines = new_lines(range, settings);
    lines->window.take = take_pairs;
    lines->window.reader.key_type = WRITABLE_TEXT;
    lines->window.reader.key_is_offset = false;
    lines->separator = slice_of(settings_text(settings, SETTING_KEY_VALUE_SEPARATOR));
    return start_lines(lines, range->start, settings, err);
}

static int check_pairs(const struct settings *settings, struct err *err)
{
    return settings_refuse_empty(settings, SETTING_KEY_VALUE_SEPARATOR, err);
}

const struct input_format input_format_key_value = {
    .name = "key-value",
    .hadoop_class = "KeyValueTextInputFormat",
    .open = open_pairs,
    .cutting = text_cutting,
    .check = check_pairs,
};

bool input_format_reads_lines(const struct input_format *format, const struct settings *settings)
{
    if (format->open == open_text || format == &input_format_auto)
        return !settings_has(settings, SETTING_RECORD_DELIMITER);
    return format->open == open_pairs || format->open == open_nline;
}
