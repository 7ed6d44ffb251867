/* Byte streams that pass through a coder. */
#include "codec/codec.h"
#include "codec/coder.h"

#define READ_SIZE (64 * KIB)
#define WRITE_SIZE (256 * KIB)

struct decoding_source {
    struct byte_source source;
    struct byte_source *packed;
    struct coder *decoder;
    struct flow flow;
    char input[READ_SIZE];
};

static int read_packed(struct decoding_source *decoding, struct err *err)
{
    struct flow *flow = &decoding->flow;
    flow->in = (struct slice){ decoding->input, 0 };
    while (!flow->last && flow->in.size < CODER_FIRST_BYTES) {
        ssize_t got = decoding->packed->read(decoding->packed, decoding->input + flow->in.size,
                                             READ_SIZE - flow->in.size, err);
        if (got < 0)
            return -1;
        flow->in.size += (size_t)got;
        flow->last = got == 0;
    }
    return 0;
}

static ssize_t read_decoded(struct byte_source *source, char *into, size_t capacity,
                            struct err *err)
{
    struct decoding_source *decoding = CONTAINER_OF(source, struct decoding_source, source);
    struct flow *flow = &decoding->flow;
    flow->out = into;
    flow->room = min_u64(capacity, GIB);
    int done = 0;
    while (!done && flow->out == into) {
        if (!flow->in.size && read_packed(decoding, err) < 0)
            return -1;
        done = coder_decode_some(decoding->decoder, flow, err);
    }
    return done < 0 ? -1 : flow->out - into;
}

static int close_decoding(struct byte_source *source, struct err *err)
{
    struct decoding_source *decoding = CONTAINER_OF(source, struct decoding_source, source);
    int rc = decoding->packed->close(decoding->packed, err);
    coder_free(decoding->decoder);
    free(decoding);
    return rc;
}

struct byte_source *codec_decode(const struct codec *codec, struct byte_source *packed,
                                 struct err *err)
{
    struct coder *decoder = codec->new_decoder(err);
    if (!decoder) {
        (void)packed->close(packed, &(struct err){ 0 });
        return NULL;
    }
    struct decoding_source *decoding = xmalloc(sizeof *decoding);
    decoding->source = (struct byte_source){ read_decoded, close_decoding };
    decoding->packed = packed;
    decoding->decoder = decoder;
    decoding->flow = (struct flow){ .in = SLICE_EMPTY };
    return &decoding->source;
}

struct encoding_sink {
    struct byte_sink sink;
    struct byte_sink *packed;
    struct coder *encoder;
    struct buf pending;
};

static int encode(struct encoding_sink *encoding, struct slice bytes, bool last, struct err *err)
{
    if (coder_encode(encoding->encoder, bytes, last, &encoding->pending, err) < 0)
        return -1;
    if (!last && encoding->pending.size < WRITE_SIZE)
        return 0;
    int rc = encoding->packed->write(encoding->packed, buf_slice(&encoding->pending), err);
    encoding->pending.size = 0;
    return rc;
}

static int write_encoded(struct byte_sink *sink, struct slice bytes, struct err *err)
{
    struct encoding_sink *encoding = CONTAINER_OF(sink, struct encoding_sink, sink);
    for (size_t size; bytes.size; bytes = slice_from(bytes, size)) {
        size = min_u64(bytes.size, WRITE_SIZE);
        if (encode(encoding, (struct slice){ bytes.data, size }, false, err) < 0)
            return -1;
    }
    return 0;
}

static int close_encoding(struct byte_sink *sink, bool keep, struct err *err)
{
    struct encoding_sink *encoding = CONTAINER_OF(sink, struct encoding_sink, sink);
    int rc = keep ? encode(encoding, SLICE_EMPTY, true, err) : 0;
    if (encoding->packed->close(encoding->packed, keep && rc == 0, err) < 0)
        rc = -1;
    coder_free(encoding->encoder);
    buf_free(&encoding->pending);
    free(encoding);
    return rc;
}

struct byte_sink *codec_encode(const struct codec *codec, struct byte_sink *packed, struct err *err)
{
    struct coder *encoder = codec->new_encoder(err);
    if (!encoder) {
        (void)packed->close(packed, false, err);
        return NULL;
    }
    struct encoding_sink *encoding = xmalloc(sizeof *encoding);
    *encoding = (struct encoding_sink){
        .sink = { write_encoded, close_encoding },
        .packed = packed,
        .encoder = encoder,
    };
    return &encoding->sink;
}
