#include "format/writable.h"

#include "base/big_endian.h"
#include "base/class_search.h"
#include "format/java_number.h"
#include "format/typed_bytes.h"

#define PACKAGE "org.apache.hadoop.io."
#define BYTES_LENGTH_SIZE 4

/* A vint's first byte is the number itself down to here. Lower ones give a sign and a size. */
#define VINT_LOWEST_SHORT (-112)
#define VINT_LOWEST_POSITIVE (-120)

static const struct {
    const char *class_name;
    enum {
        STORED_FIXED,
        STORED_AS_VINT,
        STORED_AFTER_VINT,
        STORED_AFTER_INT
    } stored;
    size_t size; /* if fixed */
} types[] = {
    [WRITABLE_TEXT] = { PACKAGE "Text", STORED_AFTER_VINT, 0 },
    [WRITABLE_BYTES] = { PACKAGE "BytesWritable", STORED_AFTER_INT, 0 },
    [WRITABLE_NULL] = { PACKAGE "NullWritable", STORED_FIXED, 0 },
    [WRITABLE_BOOLEAN] = { PACKAGE "BooleanWritable", STORED_FIXED, 1 },
    [WRITABLE_BYTE] = { PACKAGE "ByteWritable", STORED_FIXED, 1 },
    [WRITABLE_SHORT] = { PACKAGE "ShortWritable", STORED_FIXED, 2 },
    [WRITABLE_INT] = { PACKAGE "IntWritable", STORED_FIXED, 4 },
    [WRITABLE_LONG] = { PACKAGE "LongWritable", STORED_FIXED, 8 },
    [WRITABLE_VINT] = { PACKAGE "VIntWritable", STORED_AS_VINT, 0 },
    [WRITABLE_VLONG] = { PACKAGE "VLongWritable", STORED_AS_VINT, 0 },
    [WRITABLE_FLOAT] = { PACKAGE "FloatWritable", STORED_FIXED, 4 },
    [WRITABLE_DOUBLE] = { PACKAGE "DoubleWritable", STORED_FIXED, 8 },
    [WRITABLE_TYPED_BYTES] = { "org.apache.hadoop.typedbytes.TypedBytesWritable", STORED_AFTER_INT,
                               0 },
};

void vint_append(struct buf *out, int64_t number)
{
    if (number >= VINT_LOWEST_SHORT && number <= INT8_MAX) {
        buf_append_byte(out, (char)number);
        return;
    }
    uint64_t magnitude = (uint64_t)(number < 0 ? ~number : number);
    int size = 8 - __builtin_clzll(magnitude) / 8;
    buf_append_byte(out, (char)((number < 0 ? VINT_LOWEST_POSITIVE : VINT_LOWEST_SHORT) - size));
    buf_append_big_endian(out, magnitude, (size_t)size);
}

bool vint_take(struct slice *from, int64_t *number)
{
    if (!from->size)
        return false;
    int first = *(const int8_t *)from->data; /* NOLINT(bugprone-signed-char-misuse) */
    bool negative = first < VINT_LOWEST_POSITIVE;
    size_t size = first >= VINT_LOWEST_SHORT
                      ? 0
                      : (size_t)((negative ? VINT_LOWEST_POSITIVE : VINT_LOWEST_SHORT) - first);
    if (size >= from->size)
        return false;
    uint64_t magnitude = load_big_endian(from->data + 1, size);
    *number = size ? (int64_t)(negative ? ~magnitude : magnitude) : first;
    *from = slice_from(*from, 1 + size);
    return true;
}

const char *writable_class(enum writable_type type)
{
    return types[type].class_name;
}

int writable_find(const char *class_name, enum writable_type *type, struct err *err)
{
    struct class_search search = { .typed = class_name };
    for (*type = 0; *type < COUNT_OF(types); ++*type)
        if (class_search_try(&search, NULL, strrchr(writable_class(*type), '.') + 1))
            return 0;
    class_search_fail(&search, "key or value type", err);
    return -1;
}

void writable_pack(enum writable_type type, struct slice value, struct buf *out)
{
    if (types[type].stored == STORED_AFTER_VINT)
        vint_append(out, (int64_t)value.size);
    else if (types[type].stored == STORED_AFTER_INT)
        buf_append_big_endian(out, value.size, BYTES_LENGTH_SIZE);
    buf_append(out, value);
}

bool writable_unpack(enum writable_type type, struct slice packed, struct slice *value)
{
    int64_t number;
    *value = packed;
    switch (types[type].stored) {
    case STORED_FIXED:
        return packed.size == types[type].size;
    case STORED_AS_VINT:
        return vint_take(&packed, &number) && !packed.size;
    case STORED_AFTER_VINT:
        return vint_take(value, &number) && (uint64_t)number == value->size;
    case STORED_AFTER_INT:
        if (packed.size < BYTES_LENGTH_SIZE)
            return false;
        *value = slice_from(packed, BYTES_LENGTH_SIZE);
        return load_big_endian(packed.data, BYTES_LENGTH_SIZE) == value->size &&
               (type != WRITABLE_TYPED_BYTES ||
                (value->size && typed_bytes_measure(*value) == (ssize_t)value->size));
    }
    return false;
}

int64_t writable_integer(enum writable_type type, struct slice value)
{
    int64_t number = 0;
    if (types[type].stored == STORED_AS_VINT)
        return vint_take(&value, &number) ? number : 0;
    unsigned unused_bits = (64 - 8 * (unsigned)value.size) % 64;
    return (int64_t)(load_big_endian(value.data, value.size) << unused_bits) >> unused_bits;
}

static void print_hex(struct slice bytes, struct buf *out)
{
    static const char digits[] = "0123456789abcdef";
    char *to = buf_reserve(out, 3 * bytes.size);
    for (size_t i = 0; i < bytes.size; i++) {
        *to++ = digits[(uint8_t)bytes.data[i] / 16];
        *to++ = digits[(uint8_t)bytes.data[i] % 16];
        *to++ = ' ';
    }
    out->size += 3 * bytes.size - (bytes.size != 0);
}

static void print_real(struct slice value, struct buf *out)
{
    union {
        uint64_t bits;
        double number;
    } wide = { load_big_endian(value.data, value.size) };
    union {
        uint32_t bits;
        float number;
    } narrow = { (uint32_t)wide.bits };
    if (value.size == sizeof narrow)
        java_print_float(narrow.number, out);
    else
        java_print_double(wide.number, out);
}

void writable_print(enum writable_type type, struct slice value, struct buf *out)
{
    switch (type) {
    case WRITABLE_TEXT:
        buf_append(out, value);
        break;
    case WRITABLE_BYTES:
        print_hex(value, out);
        break;
    case WRITABLE_NULL:
        buf_printf(out, "(null)");
        break;
    case WRITABLE_BOOLEAN:
        buf_printf(out, "%s", writable_integer(type, value) ? "true" : "false");
        break;
    case WRITABLE_BYTE:
    case WRITABLE_SHORT:
    case WRITABLE_INT:
    case WRITABLE_LONG:
    case WRITABLE_VINT:
    case WRITABLE_VLONG:
        java_print_long(writable_integer(type, value), out);
        break;
    case WRITABLE_FLOAT:
    case WRITABLE_DOUBLE:
        print_real(value, out);
        break;
    case WRITABLE_TYPED_BYTES:
        typed_bytes_print(value, out);
        break;
    }
}

struct slice writable_text(enum writable_type type, struct slice value, struct buf *scratch)
{
    if (type == WRITABLE_TEXT)
        return value;
    scratch->size = 0;
    writable_print(type, value, scratch);
    return buf_slice(scratch);
}
