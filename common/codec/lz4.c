#include <lz4.h>

#include "codec/codec.h"

static void lz4_compress(struct slice raw, struct buf *out)
{
    int bound = LZ4_compressBound((int)raw.size);
    char *to = buf_reserve(out, (size_t)bound);
    out->size += (size_t)LZ4_compress_default(raw.data, to, (int)raw.size, bound);
}

static bool lz4_decompress(struct slice packed, size_t raw_size, struct buf *out)
{
    char *to = buf_reserve(out, raw_size);
    if (LZ4_decompress_safe(packed.data, to, (int)packed.size, (int)raw_size) != (int)raw_size)
        return false;
    out->size += raw_size;
    return true;
}

const struct codec codec_lz4 = {
    .name = "lz4",
    .hadoop_class = "Lz4Codec",
    .wire_id = 1,
    .compress = lz4_compress,
    .decompress = lz4_decompress,
};
