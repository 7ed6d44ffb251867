#include "engine/segment_writer.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"

#define WRITE_SIZE (256 * KIB)

void segment_writer_open(struct segment_writer *writer, const char *path, const struct codec *codec)
{
    *writer = (struct segment_writer){ .fd = -1, .path = path, .codec = codec };
    if (path && (writer->fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)) < 0)
        err_format_errno(&writer->err, errno, "create %s", path);
}

static void flush(struct segment_writer *writer, size_t size)
{
    struct slice bytes = { writer->pending.data, size };
    if (!err_is_set(&writer->err) && file_write_at(writer->fd, bytes, writer->flushed) < 0)
        err_format_errno(&writer->err, errno, "write %s", writer->path);
    writer->flushed += size;
    buf_consume(&writer->pending, size);
}

/* Aligned writes let the kernel use large pages for the file. */
static void flush_whole_units(struct segment_writer *writer)
{
    if (writer->path && writer->pending.size >= WRITE_SIZE)
        flush(writer, writer->pending.size - writer->pending.size % WRITE_SIZE);
}

int segment_writer_close(struct segment_writer *writer, bool keep, struct err *err)
{
    if (writer->fd >= 0) {
        if (keep)
            flush(writer, writer->pending.size);
        if (close(writer->fd) < 0 && !err_is_set(&writer->err))
            err_format_errno(&writer->err, errno, "write %s", writer->path);
        if (!keep || err_is_set(&writer->err))
            (void)unlink(writer->path);
    }
    buf_free(&writer->pending);
    buf_free(&writer->packed);
    return keep ? err_forward(err, &writer->err) : 0;
}

void segment_writer_append(struct segment_writer *writer, struct slice bytes)
{
    buf_append(&writer->pending, bytes);
    flush_whole_units(writer);
}

void segment_writer_overwrite_start(struct segment_writer *writer, struct slice bytes)
{
    flush(writer, writer->pending.size);
    if (!err_is_set(&writer->err) && file_write_at(writer->fd, bytes, 0) < 0)
        err_format_errno(&writer->err, errno, "write %s", writer->path);
}

static void open_block(struct segment_writer *writer)
{
    writer->block_start = writer->pending.size;
    buf_reserve(&writer->pending, BLOCK_HEADER_SIZE);
    writer->pending.size += BLOCK_HEADER_SIZE;
}

static void close_block(struct segment_writer *writer, bool last)
{
    size_t payload_start = writer->block_start + BLOCK_HEADER_SIZE;
    struct slice raw = slice_from(buf_slice(&writer->pending), payload_start);
    struct block_header header = { (uint32_t)raw.size, (uint32_t)raw.size, 0, last };
    if (writer->codec) {
        writer->packed.size = 0;
        writer->codec->compress(raw, &writer->packed);
        if (writer->packed.size < raw.size) {
            header.stored_size = (uint32_t)writer->packed.size;
            header.codec = writer->codec->wire_id;
            writer->pending.size = payload_start;
            buf_append(&writer->pending, buf_slice(&writer->packed));
        }
    }
    block_seal(writer->pending.data + writer->block_start, header, &writer->chain);
    uint64_t memory = raw.size + (header.codec ? header.stored_size : 0);
    writer->open.largest_block = (uint32_t)max_u64(writer->open.largest_block, memory);
    flush_whole_units(writer);
}

void segment_next_block(struct segment_writer *writer)
{
    close_block(writer, false);
    open_block(writer);
}

void segment_begin(struct segment_writer *writer, uint32_t seed, bool keep_origins)
{
    writer->open = (struct segment){
        .path = writer->path,
        .offset = writer->flushed + writer->pending.size,
        .seed = seed,
    };
    writer->chain = seed;
    writer->origin = 0;
    writer->keeps_origins = keep_origins;
    open_block(writer);
}

int segment_add_stream(struct segment_writer *writer, struct record_stream *stream, struct err *err)
{
    while (!err_is_set(&writer->err) && stream->next(stream))
        segment_add(writer, &stream->record);
    return err_forward(err, &stream->err) < 0 ? -1 : err_forward(err, &writer->err);
}

struct segment segment_end(struct segment_writer *writer)
{
    /* A block is opened only for a record, so an empty one means an empty segment. */
    if (writer->pending.size == writer->block_start + BLOCK_HEADER_SIZE)
        writer->pending.size = writer->block_start;
    else
        close_block(writer, true);
    writer->open.size = writer->flushed + writer->pending.size - writer->open.offset;
    return writer->open;
}
