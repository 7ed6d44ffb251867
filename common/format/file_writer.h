/* What the writers of files share. A format's own struct begins with one of these. */
#pragma once

#include "format/format.h"

#define FILE_WRITE_SIZE (256 * KIB)

struct file_writer {
    struct record_writer writer;
    struct byte_sink *file;
    struct buf pending; /* the format appends to this */
};

/* Writes and drops the first `size` pending bytes. Errors stick to the sink. */
void file_writer_write(struct file_writer *out, size_t size);
/* A record_writer's `close`, which frees the format's struct. */
int file_writer_close(struct record_writer *writer, bool keep, struct err *err);

/* Call after each record. Aligned writes let the kernel use large pages for the file. */
static inline void file_writer_count(struct file_writer *out)
{
    out->writer.sink.records++;
    if (UNLIKELY(out->pending.size >= FILE_WRITE_SIZE))
        file_writer_write(out, out->pending.size - out->pending.size % FILE_WRITE_SIZE);
}
