/* Snappy in Hadoop's framing. */
#include <snappy-c.h>

#include "base/library.h"
#include "codec/blocks.h"
#include "codec/codec.h"
#include "codec/framing.h"

#define FUNCTIONS(X) X(snappy_max_compressed_length) X(snappy_compress) X(snappy_uncompress)
LAZY_LIBRARY(snappy, "libsnappy.so.1", FUNCTIONS)

static void compress_chunk(struct slice raw, struct buf *out)
{
    size_t size = snappy.snappy_max_compressed_length(raw.size);
    (void)snappy.snappy_compress(raw.data, raw.size, buf_reserve(out, size), &size); /* it fits */
    out->size += size;
}

static bool decompress_chunk(struct slice packed, size_t limit, struct buf *out)
{
    size_t size = limit;
    if (snappy.snappy_uncompress(packed.data, packed.size, buf_reserve(out, limit), &size) !=
        SNAPPY_OK)
        return false;
    out->size += size;
    return true;
}

static const struct chunk_codec chunks = { "Hadoop snappy", compress_chunk, decompress_chunk };

static struct coder *new_decoder(struct err *err)
{
    return snappy_load(err) < 0 ? NULL : framing_new_decoder(&chunks);
}

static struct coder *new_encoder(struct err *err)
{
    return snappy_load(err) < 0 ? NULL : framing_new_encoder(&chunks);
}

const struct codec codec_snappy = {
    .name = "snappy",
    .hadoop_class = "SnappyCodec",
    .suffix = ".snappy",
    LZ4_BLOCKS,
    .new_decoder = new_decoder,
    .new_encoder = new_encoder,
};
