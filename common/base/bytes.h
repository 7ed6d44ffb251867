/* Per-record primitives. They work in whole vectors to avoid branching on a record's length, so
 * "padded" memory must have BYTES_PADDING accessible bytes after its end. */
#pragma once

#include <endian.h>
#include <stdint.h>
#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "base/mem.h"

#define BYTES_PADDING 64
#define VARINT_MAX_SIZE 10

/* Compiles a function once more for wider vectors, and picks at start-up. */
#if defined(__x86_64__) && !defined(WEFT_SANITIZED)
#define FOR_EACH_PROCESSOR __attribute__((target_clones("avx2", "default")))
#else
#define FOR_EACH_PROCESSOR
#endif

static inline uint32_t load_u32(const void *from)
{
    uint32_t value;
    memcpy(&value, from, sizeof value);
    return le32toh(value);
}

static inline uint64_t load_u64(const void *from)
{
    uint64_t value;
    memcpy(&value, from, sizeof value);
    return le64toh(value);
}

static inline void store_u32(void *to, uint32_t value)
{
    value = htole32(value);
    memcpy(to, &value, sizeof value);
}

static inline void store_u64(void *to, uint64_t value)
{
    value = htole64(value);
    memcpy(to, &value, sizeof value);
}

/* The first `size` (at most 7) padded bytes, in the top of a number that orders as they do. */
static inline uint64_t load_ordered(const char *padded, size_t size)
{
    return __builtin_bswap64(load_u64(padded)) & ~(UINT64_MAX >> (8 * size));
}

/* Whether `width` bytes may be loaded from `data` when only `size` of them are known to exist:
 * memory is mapped in whole pages. Sanitizers would rightly not know that. */
static inline bool may_overread(const char *data, size_t size, size_t width)
{
#ifdef WEFT_SANITIZED
    (void)data;
    return size >= width;
#else
    return size != 0 && ((uintptr_t)data & 4095) <= 4096 - width;
#endif
}

/* memcpy into padded memory, whose padding it may overwrite. Returns the end of the copy. */
static inline char *copy_to_padded(char *to, const char *from, size_t size)
{
    if (size <= BYTES_PADDING && may_overread(from, size, BYTES_PADDING))
        memcpy(to, from, BYTES_PADDING);
    else if (size)
        memcpy(to, from, size);
    return to + size;
}

/* The same, for bytes that are mostly either very few or always many, as values are. */
static inline char *copy_value_to_padded(char *to, const char *from, size_t size)
{
    if (size > 16 || !may_overread(from, size, 16))
        return copy_to_padded(to, from, size);
    memcpy(to, from, 16);
    return to + size;
}

/* How many of the first `limit` bytes of two padded strings are equal. */
static inline size_t common_prefix(const char *a, const char *b, size_t limit)
{
#if defined(__SSE2__) && !defined(__SANITIZE_THREAD__)
    for (size_t at = 0;; at += 32) {
        const __m128i *x = (const __m128i *)(a + at), *y = (const __m128i *)(b + at);
        uint64_t low = _mm_movemask_epi8(_mm_cmpeq_epi8(_mm_loadu_si128(x), _mm_loadu_si128(y)));
        uint64_t high =
            _mm_movemask_epi8(_mm_cmpeq_epi8(_mm_loadu_si128(x + 1), _mm_loadu_si128(y + 1)));
        size_t end = min_u64(at + __builtin_ctzll(~(low | high << 16)), limit);
        if (end < at + 32)
            return end;
    }
#else
    for (size_t at = 0; at < limit; at += 8) {
        uint64_t difference = load_u64(a + at) ^ load_u64(b + at);
        if (difference)
            return min_u64(at + __builtin_ctzll(difference) / 8, limit);
    }
    return limit;
#endif
}

/* LEB128. Both return the position after the number; reading needs padded memory. */
static inline char *varint_put(char *to, uint64_t value)
{
    for (; UNLIKELY(value >= 0x80); value >>= 7)
        *to++ = (char)(value | 0x80);
    *to++ = (char)value;
    return to;
}

static inline const char *varint_get(const char *from, uint32_t *value)
{
    uint32_t byte = (uint8_t)*from++;
    *value = byte & 0x7f;
    for (unsigned shift = 7; UNLIKELY(byte & 0x80) && shift < 32; shift += 7) {
        byte = (uint8_t)*from++;
        *value |= (byte & 0x7f) << shift;
    }
    return from;
}
