/* DEFLATE in its two wrappers, gzip and zlib, through isa-l. */
#include <isa-l/igzip_lib.h>

#include "codec/blocks.h"
#include "codec/codec.h"
#include "codec/coder.h"

#define LEVEL 2
#define LEVEL_BUFFER_SIZE ISAL_DEF_LVL2_DEFAULT

struct inflater {
    struct coder coder;
    struct isal_gzip_header header;
    struct inflate_state state;
};

static int call_inflate(struct inflater *inflater)
{
    struct inflate_state *state = &inflater->state;
    /* isal_inflate() forgets a gzip header that arrives in pieces. */
    if (state->crc_flag == ISAL_GZIP && !state->wrapper_flag) {
        int result = isal_read_gzip_header(state, &inflater->header);
        if (result != ISAL_DECOMP_OK)
            return result == ISAL_END_INPUT ? ISAL_DECOMP_OK : result;
    }
    return isal_inflate(state);
}

static int inflate_step(struct coder *coder, struct flow *flow, struct err *err)
{
    struct inflater *inflater = CONTAINER_OF(coder, struct inflater, coder);
    struct inflate_state *state = &inflater->state;
    state->next_in = (uint8_t *)flow->in.data;
    state->avail_in = (uint32_t)flow->in.size;
    state->next_out = (uint8_t *)flow->out;
    state->avail_out = (uint32_t)flow->room;
    int result = call_inflate(inflater);
    if (result != ISAL_DECOMP_OK)
        return coder_refuse(coder->name,
                            !state->wrapper_flag                ? "no header"
                            : result == ISAL_INCORRECT_CHECKSUM ? "the checksum is wrong"
                                                                : "a block does not decode",
                            err);
    flow_advance(flow, flow->in.size - state->avail_in, flow->room - state->avail_out);
    if (state->block_state != ISAL_BLOCK_FINISH)
        return 0;

    /* After zlib's short trailer the library may hold up to four bytes of the next stream. */
    char ahead[sizeof state->read_in];
    store_u64(ahead, state->read_in);
    struct flow next = { .in = { ahead, (size_t)state->read_in_length / 8 }, .out = flow->out };
    isal_inflate_reset(state);
    isal_gzip_header_init(&inflater->header);
    return next.in.size ? inflate_step(coder, &next, err) : 1;
}

struct deflater {
    struct coder coder;
    uint16_t wrapper;
    struct isal_zstream stream;
    _Alignas(max_align_t) uint8_t level_buffer[LEVEL_BUFFER_SIZE];
};

static int deflate_step(struct coder *coder, struct flow *flow, struct err *err)
{
    struct deflater *deflater = CONTAINER_OF(coder, struct deflater, coder);
    struct isal_zstream *stream = &deflater->stream;
    stream->next_in = (uint8_t *)flow->in.data;
    stream->avail_in = (uint32_t)flow->in.size;
    stream->next_out = (uint8_t *)flow->out;
    stream->avail_out = (uint32_t)flow->room;
    stream->end_of_stream = flow->last;
    int result = isal_deflate(stream);
    if (result != COMP_OK)
        return err_set(err, ERR_IO, "the %s library failed with code %d", coder->name, result);
    flow_advance(flow, flow->in.size - stream->avail_in, flow->room - stream->avail_out);
    if (stream->internal_state.state != ZSTATE_END)
        return 0;
    isal_deflate_reset(stream);
    stream->gzip_flag = deflater->wrapper; /* writing a header changes it */
    return 1;
}

static void free_coder(struct coder *coder)
{
    free(coder); /* it is the first member of both */
}

static struct coder *new_inflater(const char *name, uint32_t wrapper)
{
    struct inflater *inflater = xmalloc(sizeof *inflater);
    inflater->coder = (struct coder){ inflate_step, free_coder, name, .may_end = false };
    isal_gzip_header_init(&inflater->header);
    isal_inflate_init(&inflater->state);
    inflater->state.crc_flag = wrapper;
    return &inflater->coder;
}

static struct coder *new_deflater(const char *name, uint16_t wrapper)
{
    struct deflater *deflater = xcalloc(1, sizeof *deflater);
    deflater->coder = (struct coder){ deflate_step, free_coder, name, .may_end = false };
    isal_deflate_init(&deflater->stream);
    deflater->stream.gzip_flag = deflater->wrapper = wrapper;
    deflater->stream.level = LEVEL;
    deflater->stream.level_buf = deflater->level_buffer;
    deflater->stream.level_buf_size = LEVEL_BUFFER_SIZE;
    return &deflater->coder;
}

static struct coder *new_gzip_decoder(struct err *err)
{
    (void)err;
    return new_inflater("gzip", ISAL_GZIP);
}

static struct coder *new_gzip_encoder(struct err *err)
{
    (void)err;
    return new_deflater("gzip", IGZIP_GZIP);
}

static struct coder *new_zlib_decoder(struct err *err)
{
    (void)err;
    return new_inflater("zlib", ISAL_ZLIB);
}

static struct coder *new_zlib_encoder(struct err *err)
{
    (void)err;
    return new_deflater("zlib", IGZIP_ZLIB);
}

const struct codec codec_gzip = {
    .name = "gzip",
    .hadoop_class = "GzipCodec",
    .suffix = ".gz",
    ZSTD_BLOCKS,
    .new_decoder = new_gzip_decoder,
    .new_encoder = new_gzip_encoder,
};

const struct codec codec_deflate = {
    .name = "deflate",
    .hadoop_class = "DefaultCodec",
    .suffix = ".deflate",
    ZSTD_BLOCKS,
    .new_decoder = new_zlib_decoder,
    .new_encoder = new_zlib_encoder,
};
