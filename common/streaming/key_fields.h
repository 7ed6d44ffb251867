/* The -k options of Hadoop's KeyFieldBasedPartitioner and KeyFieldBasedComparator. */
#pragma once

#include "base/arena.h"
#include "base/buf.h"

/* Fields and bytes count from 1. A last field of 0 is the key's end, a last byte of 0 the field's.
 */
struct key_range {
    size_t first_field, first_byte, last_field, last_byte;
    bool numeric, reverse;
};

struct key_fields {
    struct slice separator;
    struct key_range *ranges;
    size_t count; /* 0 if there are no options */
};

/* Borrows `separator`, which is not empty. */
int key_fields_parse(struct key_fields *fields, const char *options, const char *separator,
                     struct arena *arena, struct err *err);
uint32_t key_fields_hash(const struct key_fields *fields, struct slice key);
/* Appends bytes that sort as `key` does under the options. */
void key_fields_encode(const struct key_fields *fields, struct slice key, struct buf *out);

/* Reverses the order of the bytes from `start` on, if no such string is the prefix of another. */
static inline void sort_key_reverse(struct buf *key, size_t start)
{
    char *data = key->data;
    for (size_t i = start, end = key->size; i < end; i++)
        data[i] = (char)~data[i];
}
