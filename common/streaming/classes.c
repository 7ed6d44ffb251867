/* The small classes. */
#include "streaming/classes.h"

#include "base/big_endian.h"
#include "format/java_number.h"

#define SHOWN_SIZE 100

bool class_parse_long(struct slice text, int64_t *number)
{
    bool negative = text.size && text.data[0] == '-';
    size_t first = negative || (text.size && text.data[0] == '+');
    *number = 0;
    for (size_t i = first; i < text.size; i++) {
        int digit = text.data[i] - '0';
        if (digit < 0 || digit > 9 || __builtin_mul_overflow(*number, 10, number) ||
            __builtin_add_overflow(*number, negative ? -digit : digit, number))
            return false;
    }
    return text.size > first;
}

int class_refuse_value(struct slice key, struct slice value, const char *what, struct err *err)
{
    return err_set(err, ERR_INVALID, "the key '%.*s' has the value '%.*s', which is not %s",
                   (int)min_u64(key.size, SHOWN_SIZE), key.data,
                   (int)min_u64(value.size, SHOWN_SIZE), value.data, what);
}

int class_check_sum(struct slice key, long_sum sum, struct err *err)
{
    if (sum >= INT64_MIN && sum <= INT64_MAX)
        return 0;
    return err_set(err, ERR_INVALID,
                   "the sum for the key '%.*s' does not fit in 64 bits; use DoubleValueSum, or a "
                   "command",
                   (int)min_u64(key.size, SHOWN_SIZE), key.data);
}

const struct library_class identity_mapper = { .name = "IdentityMapper", .map = class_emit };

static struct record_types swap_types(const struct class_call *call)
{
    return (struct record_types){ call->in.value, call->in.key };
}

static void swap(struct class_call *call, struct slice key, struct slice value)
{
    class_emit(call, value, key);
}

const struct library_class inverse_mapper = {
    .name = "InverseMapper",
    .emits = swap_types,
    .map = swap,
};

static struct record_types token_types(const struct class_call *call)
{
    (void)call;
    return (struct record_types){ WRITABLE_TEXT, WRITABLE_LONG };
}

static bool ends_token(char byte)
{
    return byte == ' ' || byte == '\t' || byte == '\n' || byte == '\r' || byte == '\f';
}

static void count_tokens(struct class_call *call, struct slice key, struct slice value)
{
    (void)key;
    static const char one[8] = { [7] = 1 };
    struct slice text = writable_text(call->in.value, value, &call->scratch[0]);
    for (size_t start = 0, end = 0; end <= text.size; end++) {
        if (end < text.size && !ends_token(text.data[end]))
            continue;
        if (end > start)
            class_emit(call, (struct slice){ text.data + start, end - start },
                       (struct slice){ one, sizeof one });
        start = end + 1;
    }
}

const struct library_class token_count_mapper = {
    .name = "TokenCountMapper",
    .emits = token_types,
    .map = count_tokens,
};

static int pass_values(struct class_call *call, struct groups *in, struct err *err)
{
    (void)err;
    for (struct slice value; groups_next_value(in, &value);)
        class_emit(call, buf_slice(&in->key), value);
    return 0;
}

const struct library_class identity_reducer = { .name = "IdentityReducer", .reduce = pass_values };

/* Text stays text, so that it can combine a command's output. */
static struct record_types sum_types(const struct class_call *call)
{
    return (struct record_types){ call->in.key,
                                  call->in.value == WRITABLE_TEXT ? WRITABLE_TEXT : WRITABLE_LONG };
}

static int sum_longs(struct class_call *call, struct groups *in, struct err *err)
{
    enum writable_type type = call->in.value;
    struct buf *scratch = &call->scratch[0];
    long_sum sum = 0;
    for (struct slice value; groups_next_value(in, &value);) {
        int64_t number;
        if (writable_is_integer(type))
            number = writable_integer(type, value);
        else if (!class_parse_long(value = writable_text(type, value, scratch), &number))
            return class_refuse_value(buf_slice(&in->key), value, "a whole number", err);
        sum += number;
    }
    if (class_check_sum(buf_slice(&in->key), sum, err) < 0)
        return -1;
    scratch->size = 0;
    if (type == WRITABLE_TEXT)
        java_print_long((int64_t)sum, scratch);
    else
        buf_append_big_endian(scratch, (uint64_t)sum, sizeof(int64_t));
    class_emit(call, buf_slice(&in->key), buf_slice(scratch));
    return 0;
}

const struct library_class long_sum_reducer = {
    .name = "LongSumReducer",
    .emits = sum_types,
    .reduce = sum_longs,
};
