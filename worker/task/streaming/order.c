#include "worker/task/streaming/order.h"

#include "base/big_endian.h"
#include "engine/partition.h"

#define SIGN_BIT ((uint64_t)1 << 63)

static bool is_real(enum writable_type type)
{
    return type == WRITABLE_FLOAT || type == WRITABLE_DOUBLE;
}

bool order_wraps(const struct key_order *order)
{
    return order->job->sort_fields.count || order->job->descending ||
           writable_is_integer(order->type) || is_real(order->type);
}

static uint64_t ordered_number(enum writable_type type, struct slice key)
{
    if (writable_is_integer(type))
        return (uint64_t)writable_integer(type, key) ^ SIGN_BIT;
    uint64_t bits = load_big_endian(key.data, key.size) << (type == WRITABLE_FLOAT ? 32 : 0);
    return bits & SIGN_BIT ? ~bits : bits | SIGN_BIT;
}

void order_encode(const struct key_order *order, struct slice key, struct buf *scratch,
                  struct buf *out)
{
    const struct streaming_job *job = order->job;
    if (job->sort_fields.count) {
        key_fields_encode(&job->sort_fields, writable_text(order->type, key, scratch), out);
    } else if (writable_is_integer(order->type) || is_real(order->type)) {
        uint64_t number = ordered_number(order->type, key);
        buf_append_big_endian(out, job->descending ? ~number : number, sizeof number);
    } else if (job->descending) {
        struct key_range all = { .first_field = 1, .first_byte = 1, .reverse = true };
        key_fields_encode(&(struct key_fields){ .ranges = &all, .count = 1 }, key, out);
    } else {
        buf_append(out, key);
    }
}

/* Takes the real key from the front of a wrapped value. */
static struct slice take_key(struct slice *value)
{
    uint32_t size;
    const char *key = varint_get(value->data, &size);
    *value = slice_from(*value, (size_t)(key - value->data) + size);
    return (struct slice){ key, size };
}

/* Java's hashCode() of the key. */
static uint32_t hash_of(enum writable_type type, struct slice key)
{
    if (type == WRITABLE_BOOLEAN)
        return !writable_integer(type, key);
    if (writable_is_integer(type))
        return (uint32_t)writable_integer(type, key);
    if (is_real(type) || type == WRITABLE_NULL)
        return (uint32_t)load_big_endian(key.data, key.size);
    return hadoop_hash(1, key);
}

uint32_t order_partition(const struct key_order *order, struct slice key, struct slice value,
                         uint32_t count)
{
    if (order_wraps(order))
        key = take_key(&value);
    if (order->job->partitioner != PARTITION_BY_FIELDS)
        return partition_of_hash(hash_of(order->type, key), count);
    struct buf printed = { 0 }; /* stays empty for text */
    uint32_t hash =
        key_fields_hash(&order->job->partition_fields, writable_text(order->type, key, &printed));
    buf_free(&printed);
    return partition_of_hash(hash, count);
}

static void put_wrapped(struct record_sink *sink, struct slice key, struct slice value)
{
    struct wrapping_sink *wrapper = CONTAINER_OF(sink, struct wrapping_sink, sink);
    struct buf *record = &wrapper->record;
    record->size = 0;
    order_encode(wrapper->order, key, &wrapper->scratch, record);
    char *start = buf_reserve(record, VARINT_MAX_SIZE + key.size + value.size);
    char *end = copy_to_padded(varint_put(start, key.size), key.data, key.size);
    end = copy_to_padded(end, value.data, value.size);
    sink->records++;
    wrapper->out->put(wrapper->out, buf_slice(record),
                      (struct slice){ start, (size_t)(end - start) });
}

struct record_sink *order_wrap(const struct key_order *order, struct record_sink *out,
                               struct wrapping_sink *wrapper)
{
    *wrapper = (struct wrapping_sink){ .sink.put = put_wrapped, .order = order, .out = out };
    return order_wraps(order) ? &wrapper->sink : out;
}

void wrapping_sink_free(struct wrapping_sink *wrapper)
{
    buf_free(&wrapper->record);
    buf_free(&wrapper->scratch);
}

static bool next_unwrapped(struct record_stream *stream)
{
    struct unwrapped_groups *unwrapped = CONTAINER_OF(stream, struct unwrapped_groups, stream);
    struct coded_record *record = &stream->record;
    bool sorts_alike = true;
    for (; !groups_next_value(unwrapped->in, &record->value); sorts_alike = false)
        if (!groups_next_key(unwrapped->in))
            return false;
    record->suffix = take_key(&record->value);
    record->same_key =
        sorts_alike && slice_equal(record->suffix, buf_slice(&unwrapped->groups.key));
    return true;
}

struct groups *order_unwrap(const struct key_order *order, struct groups *in,
                            struct unwrapped_groups *unwrapped)
{
    *unwrapped = (struct unwrapped_groups){ .stream.next = next_unwrapped,
                                            .groups.stream = &unwrapped->stream,
                                            .in = order_wraps(order) ? in : NULL };
    return unwrapped->in ? &unwrapped->groups : in;
}

void unwrapped_groups_free(struct unwrapped_groups *unwrapped)
{
    if (unwrapped->in)
        unwrapped->in->keys = unwrapped->groups.keys;
    groups_free(&unwrapped->groups);
}
