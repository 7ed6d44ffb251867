/* Hadoop's types of keys and values. A value is a type and bytes: the content of a Text or a
 * BytesWritable, nothing for a NullWritable, and for the others what Hadoop stores. */
#pragma once

#include "base/buf.h"

#define VINT_MAX_SIZE 9

/* A new type is one row in writable.c. */
enum writable_type {
    WRITABLE_TEXT,
    WRITABLE_BYTES,
    WRITABLE_NULL,
    WRITABLE_BOOLEAN, /* these five are big-endian integers of 1, 1, 2, 4 and 8 bytes */
    WRITABLE_BYTE,
    WRITABLE_SHORT,
    WRITABLE_INT,
    WRITABLE_LONG,
    WRITABLE_VINT, /* both are a vint */
    WRITABLE_VLONG,
    WRITABLE_FLOAT, /* big-endian IEEE 754 */
    WRITABLE_DOUBLE,
    WRITABLE_TYPED_BYTES, /* one whole value of typed_bytes.h */
};

struct record_types {
    enum writable_type key, value;
};

static inline bool record_types_equal(struct record_types a, struct record_types b)
{
    return a.key == b.key && a.value == b.value;
}

static inline bool writable_is_integer(enum writable_type type)
{
    return type >= WRITABLE_BOOLEAN && type <= WRITABLE_VLONG;
}

/* In Hadoop, a BytesWritable or its subclass. */
static inline bool writable_is_bytes(enum writable_type type)
{
    return type == WRITABLE_BYTES || type == WRITABLE_TYPED_BYTES;
}

const char *writable_class(enum writable_type type); /* with its package */
/* Fails, listing the choices, for a class that weft does not know. */
int writable_find(const char *class_name, enum writable_type *type, struct err *err);

/* Appends the value as Hadoop stores it, that is, with any length before it. */
void writable_pack(enum writable_type type, struct slice value, struct buf *out);
/* The reverse, inside `packed`. False unless that is exactly one value of the type. */
bool writable_unpack(enum writable_type type, struct slice packed, struct slice *value);

/* The rest take a valid value. */
int64_t writable_integer(enum writable_type type, struct slice value); /* BOOLEAN to VLONG */
/* Appends it as Hadoop prints it: bytes in spaced hex, "(null)", "true", "1.0E7". */
void writable_print(enum writable_type type, struct slice value, struct buf *out);
/* The same text, without a copy if the value is a Text. It may replace the content of `scratch`. */
struct slice writable_text(enum writable_type type, struct slice value, struct buf *scratch);

/* Hadoop's variable-length integer. Taking moves `from` past it, or is false if it is cut short. */
void vint_append(struct buf *out, int64_t number);
bool vint_take(struct slice *from, int64_t *number);
