/* One line a record: key, separator, value. A NullWritable is left out with the separator, and
 * unless the settings ask for a trailing separator so is an empty value. */
#include "base/text.h"
#include "format/file_writer.h"
#include "format/step_lines.h"

struct line_writer {
    struct file_writer out;
    struct slice separator;
    bool always_separate;
    struct buf escaped; /* of step lines */
};

__attribute__((noinline)) static void append_typed(struct line_writer *lines, struct slice key,
                                                   struct slice value)
{
    const struct record_writer *writer = &lines->out.writer;
    struct buf *pending = &lines->out.pending;
    bool has_key = writer->key_type != WRITABLE_NULL;
    bool has_value = writer->value_type != WRITABLE_NULL && (value.size || lines->always_separate);
    if (has_key)
        writable_print(writer->key_type, key, pending);
    if (has_key && has_value)
        buf_append(pending, lines->separator);
    if (has_value)
        writable_print(writer->value_type, value, pending);
    if (has_key || writer->value_type != WRITABLE_NULL)
        buf_append_byte(pending, '\n');
}

static void put_line(struct record_sink *sink, struct slice key, struct slice value)
{
    struct line_writer *lines = CONTAINER_OF(sink, struct line_writer, out.writer.sink);
    struct file_writer *out = &lines->out;
    if (UNLIKELY(out->writer.key_type != WRITABLE_TEXT ||
                 out->writer.value_type != WRITABLE_TEXT)) {
        append_typed(lines, key, value);
    } else {
        char *to = buf_reserve(&out->pending, key.size + lines->separator.size + value.size + 1);
        to = copy_to_padded(to, key.data, key.size);
        if (value.size || lines->always_separate) {
            to = copy_to_padded(to, lines->separator.data, lines->separator.size);
            to = copy_to_padded(to, value.data, value.size);
        }
        *to++ = '\n';
        out->pending.size = (size_t)(to - out->pending.data);
    }
    file_writer_count(out);
}

static struct record_writer *open_lines(struct byte_sink *file, const struct settings *settings)
{
    struct line_writer *lines = xmalloc(sizeof *lines);
    *lines = (struct line_writer){
        .out = { .writer = { .sink.put = put_line, .close = file_writer_close }, .file = file },
        .separator = slice_of(settings_text(settings, SETTING_OUTPUT_SEPARATOR)),
        .always_separate = settings_has(settings, SETTING_OUTPUT_TRAILING_SEPARATOR)
                               ? settings_flag(settings, SETTING_OUTPUT_TRAILING_SEPARATOR)
                               : settings_follow_hadoop(settings),
    };
    return &lines->out.writer;
}

const struct output_format output_format_text = {
    .name = "text",
    .hadoop_class = "TextOutputFormat",
    .open = open_lines,
};

static void put_step_line(struct record_sink *sink, struct slice key, struct slice value)
{
    if (step_lines_need_escapes(key) || step_lines_need_escapes(value)) {
        struct buf *escaped = &CONTAINER_OF(sink, struct line_writer, out.writer.sink)->escaped;
        escaped->size = 0;
        step_lines_escape(key, escaped);
        size_t key_size = escaped->size;
        step_lines_escape(value, escaped);
        key = (struct slice){ escaped->data, key_size };
        value = slice_from(buf_slice(escaped), key_size);
    }
    put_line(sink, key, value);
}

static int close_step_lines(struct record_writer *writer, bool keep, struct err *err)
{
    buf_free(&CONTAINER_OF(writer, struct line_writer, out.writer)->escaped);
    return file_writer_close(writer, keep, err);
}

static struct record_writer *open_step_lines(struct byte_sink *file,
                                             const struct settings *settings)
{
    struct record_writer *writer = open_lines(file, settings);
    writer->sink.put = put_step_line;
    writer->close = close_step_lines;
    return writer;
}

const struct output_format output_format_step_lines = {
    .name = "step-lines",
    .suffix = STEP_LINES_SUFFIX,
    .open = open_step_lines,
    .compresses_itself = true,
};

/* Why a reader of text would not get this record back, or NULL. */
static const char *fault_as_line(struct slice key, struct slice value, bool is_first)
{
    struct slice last = value.size ? value : key;
    if ((key.size && memchr(key.data, '\n', key.size)) ||
        (value.size && memchr(value.data, '\n', value.size)))
        return "holds a line break";
    if (last.size && last.data[last.size - 1] == '\r')
        return "ends in CR";
    return is_first && slice_starts_with(key, UTF8_BOM) ? "starts with a byte order mark" : NULL;
}

static void put_checked_line(struct record_sink *sink, struct slice key, struct slice value)
{
    const char *fault = fault_as_line(key, value, !sink->records);
    if (fault && !err_is_set(&sink->err))
        err_format(&sink->err, ERR_INVALID,
                   "the record with the key '%.*s' %s, which the next round would misread; give "
                   "the repeated step a `next` that writes the job's output",
                   (int)min_u64(key.size, 100), key.size ? key.data : "", fault);
    put_line(sink, key, value);
}

static struct record_writer *open_checked_lines(struct byte_sink *file,
                                                const struct settings *settings)
{
    struct record_writer *writer = open_lines(file, settings);
    writer->sink.put = put_checked_line;
    return writer;
}

const struct output_format output_format_checked_lines = {
    .name = "checked-lines",
    .open = open_checked_lines,
};
