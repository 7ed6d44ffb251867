/* Protobuf messages in arenas. `descriptor` is a generated one, such as &pb__split__descriptor. */
#pragma once

#include <protobuf-c/protobuf-c.h>

#include "base/arena.h"
#include "base/buf.h"

void *message_new(struct arena *arena, const ProtobufCMessageDescriptor *descriptor) NEVER_NULL;
/* Appends the encoding to `out`. */
void message_pack(const ProtobufCMessage *message, struct buf *out);
/* Returns NULL for malformed bytes, and for those that would take unreasonable memory. */
void *message_unpack(struct arena *arena, const ProtobufCMessageDescriptor *descriptor,
                     struct slice bytes, struct err *err);
void *message_clone(struct arena *arena, const ProtobufCMessage *message) NEVER_NULL;
/* At any depth. protobuf-c keeps them, and would pack them into whatever is stored or passed on. */
void message_drop_unknown_fields(ProtobufCMessage *message);

void *message_grow(struct arena *arena, void *items, size_t count, size_t item_size) NEVER_NULL;

/* Adds to a repeated field that only this macro has filled. */
#define message_append(arena, message, field, item)                                                \
    do {                                                                                           \
        (message)->field =                                                                         \
            message_grow(arena, (message)->field, (message)->n_##field, sizeof *(message)->field); \
        (message)->field[(message)->n_##field] = (item);                                           \
        (message)->n_##field++;                                                                    \
    } while (0)

static inline struct slice slice_of_field(ProtobufCBinaryData field)
{
    return field.len ? (struct slice){ (const char *)field.data, field.len } : SLICE_EMPTY;
}

static inline ProtobufCBinaryData field_of_slice(struct slice slice)
{
    return (ProtobufCBinaryData){ slice.size, (uint8_t *)slice.data };
}
