/* A growable byte buffer. A zeroed one is empty. Once it holds memory it is padded (bytes.h). */
#pragma once

#include "base/bytes.h"
#include "base/slice.h"

struct buf {
    char *data;
    size_t size, capacity;
};

void buf_grow(struct buf *buf, size_t extra);
void buf_printf(struct buf *buf, const char *format, ...) PRINTF_LIKE(2);
/* The contents as a string, valid until the buffer changes. */
char *buf_text(struct buf *buf) NEVER_NULL;
/* Drops the first `size` bytes. */
void buf_consume(struct buf *buf, size_t size);
void buf_free(struct buf *buf);

/* Makes room for `extra` more bytes and returns where they go; the caller then raises `size`. */
static inline char *buf_reserve(struct buf *buf, size_t extra)
{
    if (UNLIKELY(extra >= buf->capacity - buf->size))
        buf_grow(buf, extra);
    return buf->data + buf->size;
}

static inline void buf_append(struct buf *buf, struct slice bytes)
{
    copy_to_padded(buf_reserve(buf, bytes.size), bytes.data, bytes.size);
    buf->size += bytes.size;
}

static inline void buf_append_byte(struct buf *buf, char byte)
{
    *buf_reserve(buf, 1) = byte;
    buf->size++;
}

static inline struct slice buf_slice(const struct buf *buf)
{
    return (struct slice){ buf->data ? buf->data : "", buf->size };
}
