/* Zstandard. The library's default refuses windows past 128 MB, which bounds a decoder's memory. */
#include <zstd.h>
#include <zstd_errors.h>

#include "codec/blocks.h"
#include "codec/codec.h"
#include "codec/coder.h"

void zstd_compress(struct slice raw, struct buf *out)
{
    size_t bound = ZSTD_compressBound(raw.size);
    size_t size = ZSTD_compress(buf_reserve(out, bound), bound, raw.data, raw.size, 1);
    if (ZSTD_isError(size))
        abort(); /* with room for the bound, only a lack of memory does this */
    out->size += size;
}

bool zstd_decompress(struct slice packed, size_t raw_size, struct buf *out)
{
    if (ZSTD_decompress(buf_reserve(out, raw_size), raw_size, packed.data, packed.size) != raw_size)
        return false;
    out->size += raw_size;
    return true;
}

/* It has one of the two contexts. */
struct zstd_coder {
    struct coder coder;
    ZSTD_DCtx *decoder;
    ZSTD_CCtx *encoder;
};

static int step(struct coder *coder, struct flow *flow, struct err *err)
{
    struct zstd_coder *zstd = CONTAINER_OF(coder, struct zstd_coder, coder);
    ZSTD_inBuffer in = { flow->in.data, flow->in.size, 0 };
    ZSTD_outBuffer out = { flow->out, flow->room, 0 };
    size_t left = zstd->decoder ? ZSTD_decompressStream(zstd->decoder, &out, &in)
                                : ZSTD_compressStream2(zstd->encoder, &out, &in,
                                                       flow->last ? ZSTD_e_end : ZSTD_e_continue);
    if (ZSTD_getErrorCode(left) == ZSTD_error_frameParameter_windowTooLarge)
        return err_set(err, ERR_INVALID,
                       "its zstd window is past the limit of 128 MB; compress it again, as with "
                       "zstd -dc --long=31 OLD | zstd -o NEW");
    if (ZSTD_isError(left))
        return zstd->decoder ? coder_refuse(coder->name, ZSTD_getErrorName(left), err)
                             : err_set(err, ERR_IO, "compress: %s", ZSTD_getErrorName(left));
    flow_advance(flow, in.pos, out.pos);
    return left == 0 && (zstd->decoder || flow->last);
}

static void free_coder(struct coder *coder)
{
    struct zstd_coder *zstd = CONTAINER_OF(coder, struct zstd_coder, coder);
    (void)ZSTD_freeDCtx(zstd->decoder);
    (void)ZSTD_freeCCtx(zstd->encoder);
    free(zstd);
}

static struct coder *new_coder(ZSTD_DCtx *decoder, ZSTD_CCtx *encoder)
{
    if (!decoder && !encoder)
        abort(); /* out of memory */
    if (encoder)
        (void)ZSTD_CCtx_setParameter(encoder, ZSTD_c_checksumFlag, 1);
    struct zstd_coder *zstd = xmalloc(sizeof *zstd);
    *zstd = (struct zstd_coder){ { step, free_coder, "zstd", .may_end = false }, decoder, encoder };
    return &zstd->coder;
}

static struct coder *new_decoder(struct err *err)
{
    (void)err;
    return new_coder(ZSTD_createDCtx(), NULL);
}

static struct coder *new_encoder(struct err *err)
{
    (void)err;
    return new_coder(NULL, ZSTD_createCCtx());
}

const struct codec codec_zstd = {
    .name = "zstd",
    .hadoop_class = "ZStandardCodec",
    .suffix = ".zst",
    ZSTD_BLOCKS,
    .new_decoder = new_decoder,
    .new_encoder = new_encoder,
};
