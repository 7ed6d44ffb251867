/* Counts records and leaves no file. */
#include "format/file_writer.h"

static void put_nothing(struct record_sink *sink, struct slice key, struct slice value)
{
    (void)key;
    (void)value;
    sink->records++;
}

static int abandon(struct record_writer *writer, bool keep, struct err *err)
{
    (void)keep;
    return file_writer_close(writer, false, err);
}

static struct record_writer *open_null(struct byte_sink *file, const struct settings *settings)
{
    (void)settings;
    struct file_writer *out = xmalloc(sizeof *out);
    *out = (struct file_writer){ { .sink.put = put_nothing, .close = abandon }, .file = file };
    return &out->writer;
}

const struct output_format output_format_null = {
    .name = "null",
    .hadoop_class = "NullOutputFormat",
    .open = open_null,
};
