/* The job API: buffers, and fields that sort as bytes.
 *
 * Text ends with 00 00, and a 00 in it becomes 00 01. Numbers are 8 big-endian bytes, shifted so
 * that the smallest is all zeros. A descending field has every bit flipped. */
#include "base/big_endian.h"
#include "job/context.h"

#define SIGN_BIT ((uint64_t)1 << 63)

static char *extend(struct weft_buffer *buffer, size_t size)
{
    if (UNLIKELY(size >= buffer->capacity - buffer->size)) {
        struct buf grown = { buffer->data, buffer->size, buffer->capacity };
        buf_grow(&grown, size);
        *buffer = (struct weft_buffer){ grown.data, grown.size, grown.capacity };
    }
    buffer->size += size;
    return buffer->data + buffer->size - size;
}

void weft_append(struct weft_buffer *buffer, struct weft_bytes bytes)
{
    copy_to_padded(extend(buffer, bytes.size), bytes.data, bytes.size);
}

char *weft_extend(struct weft_buffer *buffer, size_t size)
{
    return extend(buffer, size);
}

void weft_buffer_free(struct weft_buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct weft_buffer){ 0 };
}

/* What to XOR with. */
static uint64_t flip_of(enum weft_order order)
{
    return order == WEFT_DESCENDING ? UINT64_MAX : 0;
}

static void flip_from(struct weft_buffer *buffer, size_t start, enum weft_order order)
{
    for (size_t at = start; order == WEFT_DESCENDING && at < buffer->size; at += 8)
        store_u64(buffer->data + at, ~load_u64(buffer->data + at)); /* may run into the padding */
}

void weft_key_add_text(struct weft_buffer *key, struct weft_bytes text, enum weft_order order)
{
    size_t start = key->size;
    for (const char *zero; text.size && (zero = memchr(text.data, 0, text.size));) {
        size_t size = (size_t)(zero + 1 - text.data);
        weft_append(key, (struct weft_bytes){ text.data, size });
        *extend(key, 1) = 1;
        text = (struct weft_bytes){ zero + 1, text.size - size };
    }
    memset(copy_to_padded(extend(key, text.size + 2), text.data, text.size), 0, 2);
    flip_from(key, start, order);
}

void weft_key_take_text(struct weft_bytes *key, enum weft_order order, struct weft_buffer *text)
{
    char zero = (char)flip_of(order);
    size_t start = text ? text->size : 0;
    for (bool more = key->size != 0; more;) {
        const char *mark = memchr(key->data, zero, key->size);
        size_t size = mark ? (size_t)(mark - key->data) : key->size;
        more = size + 1 < key->size && key->data[size + 1] != zero;
        if (text)
            weft_append(text, (struct weft_bytes){ key->data, size + more });
        *key = bytes_of_slice(slice_from(slice_of_bytes(*key), min_u64(size + 2, key->size)));
    }
    if (text)
        flip_from(text, start, order);
}

static void add_bits(struct weft_buffer *key, uint64_t bits, enum weft_order order)
{
    store_big_endian(extend(key, sizeof bits), bits ^ flip_of(order), sizeof bits);
}

static uint64_t take_bits(struct weft_bytes *key, enum weft_order order)
{
    if (key->size < sizeof(uint64_t))
        return SIGN_BIT;
    uint64_t bits = __builtin_bswap64(load_u64(key->data));
    *key = bytes_of_slice(slice_from(slice_of_bytes(*key), sizeof bits));
    return bits ^ flip_of(order);
}

void weft_key_add_int64(struct weft_buffer *key, int64_t number, enum weft_order order)
{
    add_bits(key, (uint64_t)number ^ SIGN_BIT, order);
}

int64_t weft_key_take_int64(struct weft_bytes *key, enum weft_order order)
{
    return (int64_t)(take_bits(key, order) ^ SIGN_BIT);
}

void weft_key_add_double(struct weft_buffer *key, double number, enum weft_order order)
{
    uint64_t bits;
    number += 0.0; /* makes -0 the same key as 0 */
    memcpy(&bits, &number, sizeof bits);
    add_bits(key, bits & SIGN_BIT ? ~bits : bits | SIGN_BIT, order);
}

double weft_key_take_double(struct weft_bytes *key, enum weft_order order)
{
    uint64_t bits = take_bits(key, order);
    bits = bits & SIGN_BIT ? bits ^ SIGN_BIT : ~bits;
    double number;
    memcpy(&number, &bits, sizeof number);
    return number;
}
