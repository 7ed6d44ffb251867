#include "format/file_writer.h"

void file_writer_write(struct file_writer *out, size_t size)
{
    struct err *err = &out->writer.sink.err;
    if (!err_is_set(err))
        (void)out->file->write(out->file, (struct slice){ out->pending.data, size }, err);
    buf_consume(&out->pending, size);
}

int file_writer_close(struct record_writer *writer, bool keep, struct err *err)
{
    struct file_writer *out = CONTAINER_OF(writer, struct file_writer, writer);
    if (keep)
        file_writer_write(out, out->pending.size);
    int rc = keep ? err_forward(err, &writer->sink.err) : 0;
    if (out->file->close(out->file, keep && rc == 0, err) < 0)
        rc = -1;
    buf_free(&out->pending);
    free(out);
    return rc;
}
