#include <zstd.h>

#include "codec/codec.h"

static void zstd_compress(struct slice raw, struct buf *out)
{
    size_t bound = ZSTD_compressBound(raw.size);
    size_t size = ZSTD_compress(buf_reserve(out, bound), bound, raw.data, raw.size, 1);
    if (ZSTD_isError(size))
        abort(); /* with room for the bound, only a lack of memory does this */
    out->size += size;
}

static bool zstd_decompress(struct slice packed, size_t raw_size, struct buf *out)
{
    if (ZSTD_decompress(buf_reserve(out, raw_size), raw_size, packed.data, packed.size) != raw_size)
        return false;
    out->size += raw_size;
    return true;
}

const struct codec codec_zstd = {
    .name = "zstd",
    .hadoop_class = "ZStandardCodec",
    .wire_id = 2,
    .compress = zstd_compress,
    .decompress = zstd_decompress,
};
