/* One line a record: key, separator, value. Under weft's rules an empty value has no separator. */
#include "base/buf.h"
#include "format/format.h"

#define WRITE_SIZE (256 * KIB)

struct line_writer {
    struct record_writer writer;
    struct byte_sink *file;
    struct buf pending;
    struct slice separator;
    bool always_separate;
};

static void write_pending(struct line_writer *lines, size_t size)
{
    struct err *err = &lines->writer.sink.err;
    if (!err_is_set(err))
        (void)lines->file->write(lines->file, (struct slice){ lines->pending.data, size }, err);
    buf_consume(&lines->pending, size);
}

static void put_line(struct record_sink *sink, struct slice key, struct slice value)
{
    struct line_writer *lines = CONTAINER_OF(sink, struct line_writer, writer.sink);
    char *to = buf_reserve(&lines->pending, key.size + lines->separator.size + value.size + 1);
    to = copy_to_padded(to, key.data, key.size);
    if (value.size || lines->always_separate) {
        to = copy_to_padded(to, lines->separator.data, lines->separator.size);
        to = copy_to_padded(to, value.data, value.size);
    }
    *to++ = '\n';
    lines->pending.size = (size_t)(to - lines->pending.data);
    sink->records++;
    /* Aligned writes let the kernel use large pages for the file. */
    if (UNLIKELY(lines->pending.size >= WRITE_SIZE))
        write_pending(lines, lines->pending.size - lines->pending.size % WRITE_SIZE);
}

static int close_lines(struct record_writer *writer, bool keep, struct err *err)
{
    struct line_writer *lines = CONTAINER_OF(writer, struct line_writer, writer);
    if (keep)
        write_pending(lines, lines->pending.size);
    int rc = keep ? err_forward(err, &writer->sink.err) : 0;
    if (lines->file->close(lines->file, keep && rc == 0, err) < 0)
        rc = -1;
    buf_free(&lines->pending);
    free(lines);
    return rc;
}

static struct record_writer *open_lines(struct byte_sink *file, const struct settings *settings)
{
    struct line_writer *lines = xmalloc(sizeof *lines);
    *lines = (struct line_writer){
        .writer = { .sink.put = put_line, .close = close_lines },
        .file = file,
        .separator = slice_of(settings_text(settings, SETTING_OUTPUT_SEPARATOR)),
        .always_separate = settings_follow_hadoop(settings),
    };
    return &lines->writer;
}

const struct output_format output_format_text = {
    .name = "text",
    .hadoop_class = "TextOutputFormat",
    .open = open_lines,
};
