/* LZ4. Files are written in Hadoop's framing, and read in that or in the lz4 tool's. */
#include <lz4.h>
#include <lz4frame.h>

#include "codec/blocks.h"
#include "codec/codec.h"
#include "codec/framing.h"

#define FRAME_MAGIC 0x184D2204
#define SKIPPABLE_MAGIC 0x184D2A50 /* with any low four bits */

void lz4_compress(struct slice raw, struct buf *out)
{
    int bound = LZ4_compressBound((int)raw.size);
    char *to = buf_reserve(out, (size_t)bound);
    out->size += (size_t)LZ4_compress_default(raw.data, to, (int)raw.size, bound);
}

static bool decompress_chunk(struct slice packed, size_t limit, struct buf *out)
{
    int size =
        LZ4_decompress_safe(packed.data, buf_reserve(out, limit), (int)packed.size, (int)limit);
    if (size < 0)
        return false;
    out->size += (size_t)size;
    return true;
}

bool lz4_decompress(struct slice packed, size_t raw_size, struct buf *out)
{
    size_t start = out->size;
    return decompress_chunk(packed, raw_size, out) && out->size - start == raw_size;
}

static const struct chunk_codec chunks = { "lz4", lz4_compress, decompress_chunk };

/* The first bytes decide which of the two it gets. */
struct lz4_decoder {
    struct coder coder;
    struct coder *hadoop;
    LZ4F_dctx *frames;
};

static bool starts_a_frame(struct slice bytes)
{
    uint32_t magic = bytes.size >= sizeof magic ? load_u32(bytes.data) : 0;
    return magic == FRAME_MAGIC || (magic & ~0xFU) == SKIPPABLE_MAGIC;
}

static int decode_step(struct coder *coder, struct flow *flow, struct err *err)
{
    struct lz4_decoder *lz4 = CONTAINER_OF(coder, struct lz4_decoder, coder);
    if (!lz4->hadoop && !lz4->frames) {
        if (!starts_a_frame(flow->in))
            lz4->hadoop = framing_new_decoder(&chunks);
        else if (LZ4F_isError(LZ4F_createDecompressionContext(&lz4->frames, LZ4F_VERSION)))
            abort(); /* only a lack of memory does this */
    }
    if (lz4->hadoop)
        return lz4->hadoop->step(lz4->hadoop, flow, err);
    size_t taken = flow->in.size, given = flow->room;
    size_t wanted = LZ4F_decompress(lz4->frames, flow->out, &given, flow->in.data, &taken, NULL);
    if (LZ4F_isError(wanted))
        return coder_refuse(coder->name, LZ4F_getErrorName(wanted), err);
    flow_advance(flow, taken, given);
    return wanted == 0;
}

static void free_decoder(struct coder *coder)
{
    struct lz4_decoder *lz4 = CONTAINER_OF(coder, struct lz4_decoder, coder);
    coder_free(lz4->hadoop);
    (void)LZ4F_freeDecompressionContext(lz4->frames);
    free(lz4);
}

static struct coder *new_decoder(struct err *err)
{
    (void)err;
    struct lz4_decoder *lz4 = xcalloc(1, sizeof *lz4);
    lz4->coder = (struct coder){ decode_step, free_decoder, chunks.name, .may_end = true };
    return &lz4->coder;
}

static struct coder *new_encoder(struct err *err)
{
    (void)err;
    return framing_new_encoder(&chunks);
}

const struct codec codec_lz4 = {
    .name = "lz4",
    .hadoop_class = "Lz4Codec",
    .suffix = ".lz4",
    LZ4_BLOCKS,
    .new_decoder = new_decoder,
    .new_encoder = new_encoder,
};
