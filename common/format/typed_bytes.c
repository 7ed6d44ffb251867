#include "format/typed_bytes.h"

#include "base/big_endian.h"

#define LENGTH_SIZE 4

enum code {
    CODE_BYTES,
    CODE_BYTE,
    CODE_BOOLEAN,
    CODE_INT,
    CODE_LONG,
    CODE_FLOAT,
    CODE_DOUBLE,
    CODE_STRING,
    CODE_VECTOR,
    CODE_LIST,
    CODE_MAP,
    CODE_WRITABLE = 50, /* from here to the next, applications' own kinds of bytes */
    CODE_LAST_OWN = 200,
    CODE_LIST_END = 255,
};

static const struct {
    enum writable_type type;
    size_t size; /* 0 if a length comes first */
} scalars[] = {
    [CODE_BYTES] = { WRITABLE_BYTES, 0 },     [CODE_BYTE] = { WRITABLE_BYTE, 1 },
    [CODE_BOOLEAN] = { WRITABLE_BOOLEAN, 1 }, [CODE_INT] = { WRITABLE_INT, 4 },
    [CODE_LONG] = { WRITABLE_LONG, 8 },       [CODE_FLOAT] = { WRITABLE_FLOAT, 4 },
    [CODE_DOUBLE] = { WRITABLE_DOUBLE, 8 },   [CODE_STRING] = { WRITABLE_TEXT, 0 },
};

/* What comes before a value's content. */
struct head {
    enum code code;
    size_t size;
    uint64_t length; /* in bytes, or in items for a vector or a map */
};

/* Returns 1, or as typed_bytes_measure() does. */
static int read_head(struct slice bytes, struct head *head)
{
    if (!bytes.size)
        return 0;
    *head = (struct head){ .code = (uint8_t)bytes.data[0], .size = 1 };
    if (head->code >= CODE_WRITABLE && head->code <= CODE_LAST_OWN)
        head->code = CODE_BYTES;
    if (head->code > CODE_MAP)
        return -1;
    head->length = head->code < CODE_VECTOR ? scalars[head->code].size : 0;
    if (head->length || head->code == CODE_LIST)
        return 1;
    head->size += LENGTH_SIZE;
    if (bytes.size < head->size)
        return 0;
    head->length = load_big_endian(bytes.data + 1, LENGTH_SIZE);
    if (head->length > INT32_MAX)
        return -1;
    head->length *= head->code == CODE_MAP ? 2 : 1;
    return 1;
}

static bool has_item(const struct head *head, uint64_t index, struct slice rest)
{
    if (head->code != CODE_LIST)
        return index < head->length;
    return !rest.size || (uint8_t)rest.data[0] != CODE_LIST_END;
}

static void print_scalar(enum code code, struct slice content, struct buf *out)
{
    if (code != CODE_BYTES)
        writable_print(scalars[code].type, content, out);
    for (size_t i = 0; code == CODE_BYTES && i < content.size; i++) /* hex without the spaces */
        writable_print(WRITABLE_BYTES, (struct slice){ content.data + i, 1 }, out);
}

/* Measures a value, and prints it too unless `out` is NULL. */
static ssize_t walk(struct slice bytes, unsigned depth, struct buf *out)
{
    struct head head;
    int found = depth < TYPED_BYTES_MOST_DEPTH ? read_head(bytes, &head) : TYPED_BYTES_TOO_DEEP;
    if (found <= 0)
        return found;
    struct slice rest = slice_from(bytes, head.size);
    if (head.code < CODE_VECTOR) {
        if (rest.size < head.length)
            return 0;
        if (out)
            print_scalar(head.code, (struct slice){ rest.data, head.length }, out);
        return (ssize_t)(head.size + head.length);
    }
    bool is_map = head.code == CODE_MAP;
    if (out)
        buf_append_byte(out, is_map ? '{' : '[');
    for (uint64_t i = 0; has_item(&head, i, rest); i++) {
        if (out && i)
            buf_printf(out, "%s", is_map && i % 2 ? "=" : ", ");
        ssize_t size = walk(rest, depth + 1, out);
        if (size <= 0)
            return size;
        rest = slice_from(rest, (size_t)size);
    }
    if (out)
        buf_append_byte(out, is_map ? '}' : ']');
    return rest.data - bytes.data + (head.code == CODE_LIST);
}

ssize_t typed_bytes_measure(struct slice bytes)
{
    return walk(bytes, 0, NULL);
}

int typed_bytes_refuse_depth(struct err *err)
{
    return err_set(err, ERR_INVALID, "typed bytes are nested past the limit of %d levels",
                   TYPED_BYTES_MOST_DEPTH);
}

void typed_bytes_print(struct slice value, struct buf *out)
{
    (void)walk(value, 0, out);
}

/* A type without a code of its own travels with the name of its class. */
static void append_with_class(enum writable_type type, struct slice value, struct buf *out)
{
    struct slice name = slice_of(writable_class(type));
    buf_append_byte(out, CODE_WRITABLE);
    buf_append_big_endian(out, LENGTH_SIZE + name.size + value.size, LENGTH_SIZE);
    writable_pack(WRITABLE_BYTES, name, out);
    buf_append(out, value);
}

void typed_bytes_append(enum writable_type type, struct slice value, struct buf *out)
{
    if (type == WRITABLE_TYPED_BYTES) {
        buf_append(out, value);
        return;
    }
    if (type == WRITABLE_VINT || type == WRITABLE_VLONG) {
        enum code code = type == WRITABLE_VINT ? CODE_INT : CODE_LONG;
        buf_append_byte(out, (char)code);
        buf_append_big_endian(out, (uint64_t)writable_integer(type, value), scalars[code].size);
        return;
    }
    for (size_t code = 0; code < COUNT_OF(scalars); code++) {
        if (scalars[code].type == type) {
            buf_append_byte(out, (char)code);
            writable_pack(scalars[code].size ? type : WRITABLE_BYTES, value, out);
            return;
        }
    }
    append_with_class(type, value, out);
}
