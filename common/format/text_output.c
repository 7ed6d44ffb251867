/* One line a record: key, separator, value. A NullWritable is left out with the separator, and
 * unless the settings ask for a trailing separator so is an empty value. */
#include "format/file_writer.h"

struct line_writer {
    struct file_writer out;
    struct slice separator;
    bool always_separate;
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
