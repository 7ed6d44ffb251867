/* Compression. A new codec is one file and one row in codec.c. */
#pragma once

#include "base/buf.h"

struct codec {
    const char *name;
    const char *hadoop_class; /* without its package */

    /* Whole blocks, for map output. Both append to `out`. */
    uint8_t wire_id; /* stored in block headers; 0 means no compression */
    void (*compress)(struct slice raw, struct buf *out);
    /* False unless the block yields exactly `raw_size` bytes. */
    bool (*decompress)(struct slice packed, size_t raw_size, struct buf *out);
};

extern const struct codec codec_lz4, codec_zstd;

/* By weft's name or Hadoop's class name. Returns NULL and lists the choices if there is none. */
const struct codec *codec_by_name(const char *name, struct err *err);
const struct codec *codec_by_wire_id(uint8_t wire_id); /* or NULL */
