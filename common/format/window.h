/* What every reader is built on: a moving view of a file's bytes, decompressed if need be.
 * Offsets count those bytes. A format's own struct begins with a window. */
#pragma once

#include "format/format.h"

struct window {
    struct record_reader reader;
    /* The format's `read`, `close` and `bytes_read` come down to these. `release` may be NULL. */
    ssize_t (*take)(struct window *window, struct input_record *records, size_t capacity,
                    struct err *err);
    void (*release)(struct window *window);

    struct slice rest; /* read, but not yet taken; the format moves its front */
    size_t history;    /* this many bytes before `rest` are kept too, if they were ever read */
    bool at_end_of_file;
    /* Of the range. In a compressed file it is UINT64_MAX until the reading gets there. */
    uint64_t end;
    uint64_t record_limit;

    const Pb__FileRange *range;
    const struct codec *codec;
    struct byte_source *file, *source;
    struct byte_source counter;   /* `file`, adding to `file_offset` */
    _Atomic uint64_t file_offset; /* a decoder may run on another thread */
    struct buf bytes;
    uint64_t bytes_end; /* the offset after `bytes` */
};

/* Returns `size` zeroed bytes that begin with a window, which is not yet open. */
void *window_new(size_t size, const Pb__FileRange *range, const struct settings *settings,
                 ssize_t (*take)(struct window *, struct input_record *, size_t,
                                 struct err *)) NEVER_NULL;
/* Starts, or starts again, at `offset`. With a codec that must be the start of the range. */
int window_open(struct window *window, const struct codec *codec, uint64_t offset, struct err *err);
/* Ends a format's `open`: returns the reader, or frees the window if `rc` is negative. */
struct record_reader *window_reader(struct window *window, int rc);

/* Adds to `rest`, which moves, or sets `at_end_of_file`. Fails if `rest` is past the limit. */
int window_fill(struct window *window, struct err *err);
/* Fills until `rest` has `size` bytes. Returns 1, or 0 if the file ends first, or -1. */
int window_need(struct window *window, size_t size, struct err *err);
/* Drops the bytes before the next `mark`. Returns 1, or 0 if none begins before `before`, or -1. */
int window_skip_to(struct window *window, struct slice mark, uint64_t before, struct err *err);
/* Fills until `rest` has `mark` at index `from` or later, and sets `*at` to that index.
 * Returns 1, or 0 if the file ends first, or -1. */
int window_find(struct window *window, struct slice mark, size_t from, size_t *at, struct err *err);

/* The offset of the front of `rest`. */
static inline uint64_t window_position(const struct window *window)
{
    return window->bytes_end - window->rest.size;
}

/* Takes `size` bytes from the front of `rest`. They stay valid until the next fill. */
static inline struct slice window_advance(struct window *window, size_t size)
{
    struct slice taken = { window->rest.data, size };
    window->rest = slice_from(window->rest, size);
    return taken;
}

/* Whether an occurrence of `second` can begin inside one of `first`, after its first byte. */
bool mark_can_begin_inside(struct slice first, struct slice second);
