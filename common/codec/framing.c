#include "codec/framing.h"

#include "base/big_endian.h"

#define SIZE_FIELD 4
#define LARGEST_CHUNK (32 * MIB)
#define WRITTEN_CHUNK (128 * KIB) /* Hadoop's reader has 256 KB for one, compressed or not */

struct framing {
    struct coder coder;
    const struct chunk_codec *chunks;
    struct buf gathered; /* input, until there is enough of it */
    struct buf ready;    /* output, of which `given` bytes are out */
    size_t given;
    size_t block_left, chunk_size; /* when decoding; each is 0 until its field has been read */
};

static bool gather(struct framing *framing, struct flow *flow, size_t size)
{
    size_t taken = min_u64(size - framing->gathered.size, flow->in.size);
    buf_append(&framing->gathered, (struct slice){ flow->in.data, taken });
    flow_advance(flow, taken, 0);
    return framing->gathered.size == size;
}

/* True once nothing is left to give. */
static bool give(struct framing *framing, struct flow *flow)
{
    struct slice rest = slice_from(buf_slice(&framing->ready), framing->given);
    size_t size = min_u64(rest.size, flow->room);
    memcpy(flow->out, rest.data, size);
    flow_advance(flow, 0, size);
    framing->given += size;
    if (size == rest.size)
        framing->ready.size = framing->given = 0;
    return size == rest.size;
}

/* Takes in the field or chunk that has been gathered. */
static bool decode_gathered(struct framing *framing)
{
    struct slice bytes = buf_slice(&framing->gathered);
    framing->gathered.size = 0;
    if (!framing->block_left) {
        framing->block_left = load_big_endian(bytes.data, SIZE_FIELD);
        return true;
    }
    if (!framing->chunk_size) {
        framing->chunk_size = load_big_endian(bytes.data, SIZE_FIELD);
        return framing->chunk_size && framing->chunk_size <= LARGEST_CHUNK;
    }
    size_t limit = min_u64(framing->block_left, LARGEST_CHUNK);
    bool valid = framing->chunks->decompress(bytes, limit, &framing->ready);
    framing->block_left -= framing->ready.size;
    framing->chunk_size = 0;
    return valid;
}

static int decode_step(struct coder *coder, struct flow *flow, struct err *err)
{
    struct framing *framing = CONTAINER_OF(coder, struct framing, coder);
    size_t wanted = framing->chunk_size ? framing->chunk_size : SIZE_FIELD;
    if (!framing->ready.size && gather(framing, flow, wanted) && !decode_gathered(framing))
        return coder_refuse(coder->name, "a block does not decode", err);
    return give(framing, flow) && !framing->block_left && !framing->gathered.size;
}

static void encode_gathered(struct framing *framing)
{
    struct buf *out = &framing->ready;
    buf_append_big_endian(out, framing->gathered.size, SIZE_FIELD);
    buf_append_big_endian(out, 0, SIZE_FIELD);
    size_t start = out->size;
    framing->chunks->compress(buf_slice(&framing->gathered), out);
    store_big_endian(out->data + start - SIZE_FIELD, out->size - start, SIZE_FIELD);
    framing->gathered.size = 0;
}

static int encode_step(struct coder *coder, struct flow *flow, struct err *err)
{
    (void)err;
    struct framing *framing = CONTAINER_OF(coder, struct framing, coder);
    if (!framing->ready.size &&
        (gather(framing, flow, WRITTEN_CHUNK) || (flow->last && framing->gathered.size)))
        encode_gathered(framing);
    return give(framing, flow) && flow->last && !flow->in.size && !framing->gathered.size;
}

static void free_framing(struct coder *coder)
{
    struct framing *framing = CONTAINER_OF(coder, struct framing, coder);
    buf_free(&framing->gathered);
    buf_free(&framing->ready);
    free(framing);
}

struct coder *framing_new_decoder(const struct chunk_codec *chunks)
{
    struct framing *framing = xmalloc(sizeof *framing);
    *framing = (struct framing){
        .coder = { decode_step, free_framing, chunks->name, .may_end = true },
        .chunks = chunks,
    };
    return &framing->coder;
}

struct coder *framing_new_encoder(const struct chunk_codec *chunks)
{
    struct coder *coder = framing_new_decoder(chunks);
    coder->step = encode_step;
    return coder;
}
