#include "base/message.h"

struct budgeted_arena {
    struct arena *arena;
    size_t limit;
};

static void *allocate(void *context, size_t size)
{
    struct budgeted_arena *budget = context;
    return budget->arena->used + size > budget->limit ? NULL : arena_alloc(budget->arena, size);
}

static void leave_to_arena(void *context, void *memory)
{
    (void)context;
    (void)memory;
}

static void *unpack_within(struct arena *arena, const ProtobufCMessageDescriptor *descriptor,
                           struct slice bytes, size_t limit)
{
    struct budgeted_arena budget = { arena, limit };
    ProtobufCAllocator allocator = { allocate, leave_to_arena, &budget };
    return protobuf_c_message_unpack(descriptor, &allocator, bytes.size,
                                     (const uint8_t *)bytes.data);
}

void *message_new(struct arena *arena, const ProtobufCMessageDescriptor *descriptor)
{
    void *message = arena_alloc(arena, descriptor->sizeof_message);
    protobuf_c_message_init(descriptor, message);
    return message;
}

void message_pack(const ProtobufCMessage *message, struct buf *out)
{
    char *to = buf_reserve(out, protobuf_c_message_get_packed_size(message));
    out->size += protobuf_c_message_pack(message, (uint8_t *)to);
}

void *message_unpack(struct arena *arena, const ProtobufCMessageDescriptor *descriptor,
                     struct slice bytes, struct err *err)
{
    void *message = unpack_within(arena, descriptor, bytes, arena->used + MIB + 32 * bytes.size);
    if (!message)
        err_format(err, ERR_INVALID, "malformed %s message", descriptor->short_name);
    return message;
}

void *message_clone(struct arena *arena, const ProtobufCMessage *message)
{
    struct buf packed = { 0 };
    message_pack(message, &packed);
    void *copy = unpack_within(arena, message->descriptor, buf_slice(&packed), SIZE_MAX);
    buf_free(&packed);
    if (!copy)
        abort(); /* it was packed just now */
    return copy;
}

// NOLINTNEXTLINE(misc-no-recursion): no message contains itself
void message_drop_unknown_fields(ProtobufCMessage *message)
{
    message->n_unknown_fields = 0;
    for (unsigned i = 0; i < message->descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &message->descriptor->fields[i];
        if (field->type != PROTOBUF_C_TYPE_MESSAGE)
            continue;
        bool is_list = field->label == PROTOBUF_C_LABEL_REPEATED;
        void *member = (char *)message + field->offset;
        ProtobufCMessage **parts = is_list ? *(ProtobufCMessage ***)member : member;
        size_t count =
            is_list ? *(size_t *)((char *)message + field->quantifier_offset) : *parts != NULL;
        while (count)
            message_drop_unknown_fields(parts[--count]);
    }
}

void *message_grow(struct arena *arena, void *items, size_t count, size_t item_size)
{
    if (count & (count - 1)) /* capacity is the next power of two */
        return items;
    void *larger = arena_alloc(arena, (count ? 2 * count : 1) * item_size);
    return count ? memcpy(larger, items, count * item_size) : larger;
}
