#include "base/buf.h"

#include <stdarg.h>
#include <stdio.h>

void buf_grow(struct buf *buf, size_t extra)
{
    buf->capacity = max_u64(buf->size + extra + 1, buf->capacity + buf->capacity / 2);
    buf->data = xrealloc(buf->data, buf->capacity + BYTES_PADDING);
}

void buf_printf(struct buf *buf, const char *format, ...)
{
    va_list args, again;
    va_start(args, format);
    va_copy(again, args);
    size_t size = (size_t)vsnprintf(NULL, 0, format, args);
    (void)vsnprintf(buf_reserve(buf, size), size + 1, format, again);
    buf->size += size;
    va_end(again);
    va_end(args);
}

char *buf_text(struct buf *buf)
{
    *buf_reserve(buf, 0) = '\0';
    return buf->data;
}

void buf_consume(struct buf *buf, size_t size)
{
    buf->size -= size;
    if (size)
        memmove(buf->data, buf->data + size, buf->size);
}

void buf_free(struct buf *buf)
{
    free(buf->data);
    *buf = (struct buf){ 0 };
}
