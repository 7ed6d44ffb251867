/* Writes segments one after another, to a file or to memory. Errors are sticky. */
#pragma once

#include "codec/codec.h"
#include "engine/segment.h"
#include "engine/stream.h"

struct segment_writer {
    struct buf pending; /* bytes not yet in the file; all of them if there is no file */
    size_t block_start; /* in `pending`, of the open block's header */
    uint64_t flushed;
    int fd;
    const char *path;
    const struct codec *codec;
    struct buf packed;
    bool keeps_origins;
    uint32_t origin, chain;
    struct segment open;
    uint64_t records; /* in all segments */
    struct err err;
};

/* Creates `path`, which it borrows, or with NULL writes to memory. `codec` may be NULL. */
void segment_writer_open(struct segment_writer *writer, const char *path,
                         const struct codec *codec);
/* Closes the file, and removes it unless all went well and `keep` is set. Frees `pending`, so a
 * caller who wrote to memory takes that first. */
int segment_writer_close(struct segment_writer *writer, bool keep, struct err *err);

/* Between segments: appends bytes of the caller's own. */
void segment_writer_append(struct segment_writer *writer, struct slice bytes);
/* Just before closing a file: replaces its first bytes. */
void segment_writer_overwrite_start(struct segment_writer *writer, struct slice bytes);

/* With `keep_origins`, records store theirs, so that later merges can order equal keys. */
void segment_begin(struct segment_writer *writer, uint32_t seed, bool keep_origins);
/* Adds all that is left of a stream, and passes on the stream's error or its own. */
int segment_add_stream(struct segment_writer *writer, struct record_stream *stream,
                       struct err *err);
/* Afterwards `writer->chain` is a digest of the segment. One with no records has size 0. */
struct segment segment_end(struct segment_writer *writer);

void segment_next_block(struct segment_writer *writer);

static inline void segment_add(struct segment_writer *writer, const struct coded_record *record)
{
    if (UNLIKELY(writer->pending.size - writer->block_start >= BLOCK_TARGET_SIZE))
        segment_next_block(writer);
    size_t suffix_size = record->same_key ? 0 : record->suffix.size;
    char *to =
        buf_reserve(&writer->pending, 4 * VARINT_MAX_SIZE + suffix_size + record->value.size);
    bool new_origin = writer->keeps_origins && record->origin != writer->origin;
    to = varint_put(to, (record->same_key ? 0 : record->shared_units + 1) << 1 | new_origin);
    if (new_origin)
        to = varint_put(to, writer->origin = record->origin);
    if (record->same_key) {
        to = varint_put(to, record->value.size);
    } else {
        to = varint_put(varint_put(to, suffix_size), record->value.size);
        to = copy_to_padded(to, record->suffix.data, suffix_size);
    }
    to = copy_value_to_padded(to, record->value.data, record->value.size);
    writer->pending.size = (size_t)(to - writer->pending.data);
    writer->records++;
}
