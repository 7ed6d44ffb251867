#include "engine/segment_reader.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/file.h"
#include "codec/codec.h"

#define ASK_AHEAD_BYTES (512 * KIB)

int segment_reader_damaged(const struct segment_reader *reader, const char *how, struct err *err)
{
    const struct segment *segment = &reader->segment;
    return err_set(err, ERR_CORRUPT, "%s is damaged near byte %" PRIu64 ": %s",
                   segment->memory ? "a copy of map output" : segment->path,
                   segment->offset + reader->position, how);
}

/* Judges by its last byte. Asking ahead for what is cached would cost a few percent. */
static bool is_on_disk_only(int fd, const struct segment *segment)
{
    char byte;
    off_t last = (off_t)(segment->offset + segment->size - 1);
    return preadv2(fd, &(struct iovec){ &byte, 1 }, 1, last, RWF_NOWAIT) < 0 && errno == EAGAIN;
}

/* A merge reads hundreds of files by turns, and would wait for the disk at each that is not cached.
 */
static void ask_ahead(struct segment_reader *reader, uint64_t position)
{
    const struct segment *segment = &reader->segment;
    if (position + ASK_AHEAD_BYTES / 2 < reader->asked || reader->asked >= segment->size)
        return;
    uint64_t size = min_u64(ASK_AHEAD_BYTES, segment->size - reader->asked);
    (void)posix_fadvise(reader->fd, (off_t)(segment->offset + reader->asked), (off_t)size,
                        POSIX_FADV_WILLNEED);
    reader->asked += size;
}

/* Returns `size` padded bytes from `position` on, or NULL. */
static const char *fetch(struct segment_reader *reader, uint64_t position, size_t size,
                         struct err *err)
{
    const struct segment *segment = &reader->segment;
    if (size > segment->size - position) {
        (void)segment_reader_damaged(reader, "it is cut short", err);
        return NULL;
    }
    if (segment->memory)
        return segment->memory + position;
    ask_ahead(reader, position);
    char *into = buf_reserve(&reader->stored, size);
    ssize_t got = file_read_at(reader->fd, into, size, segment->offset + position);
    if (got < 0)
        err_format_errno(err, errno, "read %s", segment->path);
    else if ((size_t)got < size)
        (void)segment_reader_damaged(reader, "it is cut short", err);
    return got == (ssize_t)size ? into : NULL;
}

int segment_reader_open(struct segment_reader *reader, const struct segment *segment,
                        struct err *err)
{
    *reader = (struct segment_reader){
        .record.origin = segment->origin,
        .segment = *segment,
        .chain = segment->seed,
        .fd = -1,
        .saw_last = segment->size == 0,
    };
    if (reader->saw_last)
        return 0;
    if (!segment->memory && (reader->fd = open(segment->path, O_RDONLY | O_CLOEXEC)) < 0)
        return err_sys(err, errno, "open %s", segment->path);
    if (segment->memory || segment->size < ASK_AHEAD_BYTES / 4 ||
        !is_on_disk_only(reader->fd, segment))
        reader->asked = segment->size;
    const char *header = fetch(reader, 0, BLOCK_HEADER_SIZE, err);
    if (!header)
        return -1;
    memcpy(reader->next_header, header, BLOCK_HEADER_SIZE);
    return 0;
}

void segment_reader_close(struct segment_reader *reader)
{
    if (reader->fd >= 0)
        (void)close(reader->fd);
    buf_free(&reader->stored);
    buf_free(&reader->raw);
}

int segment_reader_next_block(struct segment_reader *reader, struct err *err)
{
    if (reader->saw_last)
        return reader->position == reader->segment.size
                   ? 0
                   : segment_reader_damaged(reader, "bytes follow its last block", err);

    struct block_header header = block_read_header(reader->next_header);
    if (header.raw_size == 0 || header.raw_size > BLOCK_MAX_SIZE ||
        max_u64(header.stored_size, header.raw_size) > reader->segment.largest_block)
        return segment_reader_damaged(reader, "a block has an impossible size", err);
    /* One read brings this block's payload and the next one's header. */
    size_t following = header.last ? 0 : BLOCK_HEADER_SIZE;
    const char *payload =
        fetch(reader, reader->position + BLOCK_HEADER_SIZE, header.stored_size + following, err);
    if (!payload)
        return -1;
    if (!block_verify(reader->next_header, payload, &reader->chain))
        return segment_reader_damaged(reader, "a checksum does not match", err);
    memcpy(reader->next_header, payload + header.stored_size, following);

    struct slice records = { payload, header.stored_size };
    if (header.codec) {
        const struct codec *codec = codec_by_wire_id(header.codec);
        reader->raw.size = 0;
        if (!codec || !codec->decompress(records, header.raw_size, &reader->raw))
            return segment_reader_damaged(reader, "a block does not decompress", err);
        records = buf_slice(&reader->raw);
    }
    reader->at = records.data;
    reader->end = records.data + records.size;
    reader->position += BLOCK_HEADER_SIZE + header.stored_size;
    reader->saw_last = header.last;
    return 1;
}

int segment_verify(const struct segment *segment, struct err *err)
{
    struct segment_reader reader;
    int rc = segment_reader_open(&reader, segment, err) < 0 ? -1 : 1;
    while (rc > 0)
        rc = segment_reader_next_block(&reader, err);
    segment_reader_close(&reader);
    return rc;
}
