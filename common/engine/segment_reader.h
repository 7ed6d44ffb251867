/* Reads one segment's records, verifying each block before any of it is used. */
#pragma once

#include "engine/segment.h"
#include "engine/stream.h"

struct segment_reader {
    struct coded_record record;
    const char *at, *end; /* what is left of the current block */
    struct segment segment;
    uint64_t position; /* in the segment, of the next block */
    uint32_t chain;
    int fd;
    uint64_t asked; /* how much of the segment is cached, or on its way */
    bool saw_last;
    char next_header[BLOCK_HEADER_SIZE];
    struct buf stored, raw;
};

/* Borrows the segment's memory and path. Must be closed even if this fails. */
int segment_reader_open(struct segment_reader *reader, const struct segment *segment,
                        struct err *err);
void segment_reader_close(struct segment_reader *reader);

/* Returns 1 with a new block, 0 at the end of the segment, or -1. */
int segment_reader_next_block(struct segment_reader *reader, struct err *err);
int segment_reader_damaged(const struct segment_reader *reader, const char *how, struct err *err);

/* Reads the whole segment only to check it. */
int segment_verify(const struct segment *segment, struct err *err);

/* The block must have bytes left. Returns 1 with `record` filled in, or -1. */
static inline int segment_reader_next(struct segment_reader *reader, struct err *err)
{
    struct coded_record *record = &reader->record;
    uint32_t head, suffix_size = 0, value_size;
    const char *at = varint_get(reader->at, &head);
    if (head & 1)
        at = varint_get(at, &record->origin);
    record->same_key = head < 2;
    if (!record->same_key)
        at = varint_get(at, &suffix_size);
    at = varint_get(at, &value_size);
    if (UNLIKELY((int64_t)suffix_size + value_size > reader->end - at))
        return segment_reader_damaged(reader, "a record overruns its block", err);
    record->shared_units = (head >> 1) - 1;
    record->suffix = (struct slice){ at, suffix_size };
    record->value = (struct slice){ at + suffix_size, value_size };
    reader->at = at + suffix_size + value_size;
    /* A merge reads more streams than the processor can follow by itself. */
    __builtin_prefetch(reader->at + 64);
    __builtin_prefetch(reader->at + 128);
    return 1;
}
