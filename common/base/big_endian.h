/* Numbers as Java stores them. */
#pragma once

#include "base/buf.h"

/* `size` is at most 8. */
static inline uint64_t load_big_endian(const char *from, size_t size)
{
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++)
        value = value << 8 | (uint8_t)from[i];
    return value;
}

/* Both keep the low `size` bytes of `value`. */
static inline void store_big_endian(char *to, uint64_t value, size_t size)
{
    for (; size; value >>= 8)
        to[--size] = (char)value;
}

static inline void buf_append_big_endian(struct buf *out, uint64_t value, size_t size)
{
    store_big_endian(buf_reserve(out, size), value, size);
    out->size += size;
}
