#include "engine/message_log.h"

#include "engine/segment.h"

void message_log_add(struct buf *out, const ProtobufCMessage *message)
{
    size_t start = out->size;
    buf_reserve(out, MESSAGE_LOG_HEADER_SIZE);
    out->size += MESSAGE_LOG_HEADER_SIZE;
    message_pack(message, out);
    char *header = out->data + start;
    uint32_t size = (uint32_t)(out->size - start - MESSAGE_LOG_HEADER_SIZE);
    store_u32(header, size);
    store_u32(header + 4, checksum(size, header + MESSAGE_LOG_HEADER_SIZE, size));
}

uint64_t message_log_entry_size(const char *header)
{
    return MESSAGE_LOG_HEADER_SIZE + (uint64_t)load_u32(header);
}

void *message_log_next(struct slice *rest, const ProtobufCMessageDescriptor *descriptor,
                       struct arena *arena)
{
    if (rest->size < MESSAGE_LOG_HEADER_SIZE || message_log_entry_size(rest->data) > rest->size)
        return NULL;
    struct slice body = { rest->data + MESSAGE_LOG_HEADER_SIZE, load_u32(rest->data) };
    if (load_u32(rest->data + 4) != checksum((uint32_t)body.size, body.data, body.size))
        return NULL;
    *rest = slice_from(*rest, MESSAGE_LOG_HEADER_SIZE + body.size);
    struct err malformed;
    return message_unpack(arena, descriptor, body, &malformed);
}
