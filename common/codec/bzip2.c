/* bzip2 from the start of a file. bzip2_range.c enters one in the middle. */
#include "codec/bzip2.h"

#include <bzlib.h>

#include "base/library.h"
#include "codec/blocks.h"

#define FUNCTIONS(X)                                                                               \
    X(BZ2_bzCompressInit)                                                                          \
    X(BZ2_bzCompress)                                                                              \
    X(BZ2_bzCompressEnd) X(BZ2_bzDecompressInit) X(BZ2_bzDecompress) X(BZ2_bzDecompressEnd)
LAZY_LIBRARY(bz, "libbz2.so.1", FUNCTIONS)

#define LEVEL 9

struct bzip2_coder {
    struct coder coder;
    bz_stream stream;
    bool encodes, in_stream;
};

void bzip2_restart(struct coder *coder)
{
    struct bzip2_coder *bzip2 = CONTAINER_OF(coder, struct bzip2_coder, coder);
    if (bzip2->in_stream)
        (void)(bzip2->encodes ? bz.BZ2_bzCompressEnd : bz.BZ2_bzDecompressEnd)(&bzip2->stream);
    bzip2->in_stream = false;
}

static int call_library(struct bzip2_coder *bzip2, bool last)
{
    bz_stream *stream = &bzip2->stream;
    if (!bzip2->in_stream && (bzip2->encodes ? bz.BZ2_bzCompressInit(stream, LEVEL, 0, 0)
                                             : bz.BZ2_bzDecompressInit(stream, 0, 0)) != BZ_OK)
        return BZ_MEM_ERROR;
    bzip2->in_stream = true;
    return bzip2->encodes ? bz.BZ2_bzCompress(stream, last ? BZ_FINISH : BZ_RUN)
                          : bz.BZ2_bzDecompress(stream);
}

static int step(struct coder *coder, struct flow *flow, struct err *err)
{
    struct bzip2_coder *bzip2 = CONTAINER_OF(coder, struct bzip2_coder, coder);
    bz_stream *stream = &bzip2->stream;
    stream->next_in = (char *)flow->in.data;
    stream->avail_in = (unsigned)flow->in.size;
    stream->next_out = flow->out;
    stream->avail_out = (unsigned)flow->room;
    int result = call_library(bzip2, flow->last);
    if (result == BZ_DATA_ERROR || result == BZ_DATA_ERROR_MAGIC)
        return coder_refuse(coder->name, result == BZ_DATA_ERROR ? "a block is wrong" : "no header",
                            err);
    if (result < 0)
        return err_set(err, ERR_IO, "the bzip2 library failed with code %d", result);
    flow_advance(flow, flow->in.size - stream->avail_in, flow->room - stream->avail_out);
    if (result == BZ_STREAM_END)
        bzip2_restart(coder);
    return result == BZ_STREAM_END;
}

static void free_coder(struct coder *coder)
{
    bzip2_restart(coder);
    free(CONTAINER_OF(coder, struct bzip2_coder, coder));
}

static struct coder *new_coder(bool encodes, struct err *err)
{
    if (bz_load(err) < 0)
        return NULL;
    struct bzip2_coder *bzip2 = xcalloc(1, sizeof *bzip2);
    bzip2->coder = (struct coder){ step, free_coder, "bzip2", .may_end = false };
    bzip2->encodes = encodes;
    return &bzip2->coder;
}

static struct coder *new_decoder(struct err *err)
{
    return new_coder(false, err);
}

static struct coder *new_encoder(struct err *err)
{
    return new_coder(true, err);
}

const struct codec codec_bzip2 = {
    .name = "bzip2",
    .hadoop_class = "BZip2Codec",
    .suffix = ".bz2",
    ZSTD_BLOCKS,
    .new_decoder = new_decoder,
    .new_encoder = new_encoder,
    .decode_range = bzip2_decode_range,
};
