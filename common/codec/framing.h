/* Hadoop's framing for codecs that compress a chunk at a time. A block is its plain size and then
 * chunks that add up to it, each after its compressed size; sizes are 32 bits, big-endian.
 * The format has no checksum and no end mark. */
#pragma once

#include "codec/coder.h"

struct chunk_codec {
    const char *name;
    /* Both append to `out`. decompress is false for damage and for more than `limit` bytes. */
    void (*compress)(struct slice raw, struct buf *out);
    bool (*decompress)(struct slice packed, size_t limit, struct buf *out);
};

struct coder *framing_new_decoder(const struct chunk_codec *chunks) NEVER_NULL;
struct coder *framing_new_encoder(const struct chunk_codec *chunks) NEVER_NULL;
