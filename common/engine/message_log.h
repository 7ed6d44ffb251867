/* Messages one after another in a file that is only appended to. Each has its size and a CRC-32C
 * before it, so that a reader stops where a write was cut short. */
#pragma once

#include "base/message.h"

#define MESSAGE_LOG_HEADER_SIZE 8

void message_log_add(struct buf *out, const ProtobufCMessage *message);
/* Takes a message off the front of `rest`. Returns NULL at the first one that is not whole. */
void *message_log_next(struct slice *rest, const ProtobufCMessageDescriptor *descriptor,
                       struct arena *arena);
/* The size of an entry, header included, from its first MESSAGE_LOG_HEADER_SIZE bytes. */
uint64_t message_log_entry_size(const char *header);
