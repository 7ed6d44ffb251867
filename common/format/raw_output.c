/* Each record's key and then its value, with nothing between them or after. */
#include "format/file_writer.h"

static void put_raw(struct record_sink *sink, struct slice key, struct slice value)
{
    struct file_writer *out = CONTAINER_OF(sink, struct file_writer, writer.sink);
    buf_append(&out->pending, key);
    buf_append(&out->pending, value);
    file_writer_count(out);
}

static struct record_writer *open_raw(struct byte_sink *file, const struct settings *settings)
{
    (void)settings;
    struct file_writer *out = xmalloc(sizeof *out);
    *out =
        (struct file_writer){ { .sink.put = put_raw, .close = file_writer_close }, .file = file };
    return &out->writer;
}

const struct output_format output_format_raw = { .name = "raw", .open = open_raw };
