/* Reads bzip2 from the middle of a file.
 *
 * A stream is "BZh" and a digit, blocks, and an end mark. Blocks and the end mark start with a
 * 48-bit number and a 32-bit checksum, at any bit. Each block is shifted to a byte boundary and
 * given to the library as the start of a stream of its own.
 *
 * Compressed data may hold a block's number by chance, so a range passes over starts that do not
 * parse. That hides no damage: each range goes from block to block without searching, up to and
 * including the first block of a later range. */
#include "base/big_endian.h"
#include "codec/bzip2.h"

#define BLOCK_MAGIC 0x314159265359
#define END_MAGIC 0x177245385090
#define MAGIC_BITS 48
#define CHECKSUM_BITS 32
#define HEADER "BZh9" /* the largest block size serves for all */
#define HEADER_BITS 32
#define LARGEST_BLOCK (4 * MIB) /* compressed: 900,000 symbols of up to 20 bits, and tables */
#define READ_SIZE (64 * KIB)

struct block_reader {
    struct byte_source source;
    struct byte_source *packed;
    struct coder *decoder;
    struct buf window;
    uint64_t window_offset;
    bool at_end_of_file;
    uint64_t next; /* the bit at which the next block or end mark starts */
    uint64_t end_bit, position, *own_end;
    bool in_block, past_own_blocks, finished;
    bool saw_header; /* only then is the stream's checksum known */
    uint32_t stream_checksum;
};

static int refuse(const char *reason, struct err *err)
{
    return coder_refuse("bzip2", reason, err);
}

/* Makes the window run from `next` to `bit`. Returns 0 if the file ends before that. */
static int reach(struct block_reader *blocks, uint64_t bit, struct err *err)
{
    struct buf *window = &blocks->window;
    while (8 * (blocks->window_offset + window->size) < bit) {
        if (blocks->at_end_of_file)
            return 0;
        size_t passed = min_u64(blocks->next / 8 - blocks->window_offset, window->size);
        buf_consume(window, passed);
        blocks->window_offset += passed;
        char *into = buf_reserve(window, READ_SIZE + sizeof(uint64_t));
        ssize_t got = blocks->packed->read(blocks->packed, into, READ_SIZE, err);
        if (got < 0)
            return -1;
        memset(into + got, 0, sizeof(uint64_t)); /* bits_at() loads whole words */
        window->size += (size_t)got;
        blocks->at_end_of_file = got == 0;
    }
    return 1;
}

static int require(struct block_reader *blocks, uint64_t bit, struct err *err)
{
    int reached = reach(blocks, bit, err);
    return reached ? reached : refuse("it is cut short", err);
}

static uint64_t bits_at(const struct block_reader *blocks, uint64_t bit, unsigned count)
{
    const char *from = buf_slice(&blocks->window).data + (bit / 8 - blocks->window_offset);
    return __builtin_bswap64(load_u64(from)) << bit % 8 >> (64 - count);
}

/* With no room for output, the library takes input up to the end of a block and no further. */
static ssize_t feed(struct block_reader *blocks, struct slice bytes, struct err *err)
{
    struct flow flow = { .in = bytes, .out = &(char){ 0 } };
    if (blocks->decoder->step(blocks->decoder, &flow, err) < 0)
        return -1;
    return (ssize_t)(bytes.size - flow.in.size);
}

/* Gives the library the block at `next`, and finds the bit after the last byte that it took. */
static int feed_block(struct block_reader *blocks, uint64_t *bit, struct err *err)
{
    char shifted[4 * KIB];
    bzip2_restart(blocks->decoder);
    if (feed(blocks, slice_of(HEADER), err) < 0)
        return -1;
    for (*bit = blocks->next; *bit - blocks->next < 8 * LARGEST_BLOCK;) {
        if (require(blocks, *bit + 8, err) < 0)
            return -1;
        uint64_t available = 8 * (blocks->window_offset + blocks->window.size) - *bit;
        size_t size = min_u64(available / 8, sizeof shifted);
        for (size_t i = 0; i < size; i++)
            shifted[i] = (char)bits_at(blocks, *bit + 8 * i, 8);
        ssize_t taken = feed(blocks, (struct slice){ shifted, size }, err);
        if (taken < 0)
            return -1;
        *bit += 8 * (uint64_t)taken;
        if ((size_t)taken < size)
            return 0;
    }
    return refuse("a block has no end", err);
}

static int open_block(struct block_reader *blocks, struct err *err)
{
    uint64_t taken_to;
    if (feed_block(blocks, &taken_to, err) < 0 || require(blocks, taken_to + MAGIC_BITS, err) < 0)
        return -1;
    for (uint64_t bit = taken_to - 7; bit <= taken_to; bit++) {
        uint64_t magic = bits_at(blocks, bit, MAGIC_BITS);
        if (magic != BLOCK_MAGIC && magic != END_MAGIC)
            continue;
        uint32_t checksum = (uint32_t)bits_at(blocks, blocks->next + MAGIC_BITS, CHECKSUM_BITS);
        uint32_t so_far = blocks->stream_checksum;
        blocks->stream_checksum = (so_far << 1 | so_far >> 31) ^ checksum;
        blocks->next = bit;
        blocks->in_block = true;
        return 0;
    }
    return refuse("a block is followed by neither another nor an end mark", err);
}

static int pass_header(struct block_reader *blocks, struct err *err)
{
    if (require(blocks, blocks->next + HEADER_BITS, err) < 0)
        return -1;
    uint64_t header = bits_at(blocks, blocks->next, HEADER_BITS);
    if (header < load_big_endian("BZh1", 4) || header > load_big_endian(HEADER, 4))
        return refuse("no header", err);
    blocks->next += HEADER_BITS;
    blocks->saw_header = true;
    blocks->stream_checksum = 0;
    return 0;
}

static int pass_end_mark(struct block_reader *blocks, struct err *err)
{
    if (blocks->saw_header &&
        bits_at(blocks, blocks->next + MAGIC_BITS, CHECKSUM_BITS) != blocks->stream_checksum)
        return refuse("the checksum is wrong", err);
    blocks->next = 8 * divide_up(blocks->next + MAGIC_BITS + CHECKSUM_BITS, 8);
    int more = reach(blocks, blocks->next + 8, err);
    blocks->finished = more == 0;
    return more > 0 ? pass_header(blocks, err) : more;
}

static int pass_next(struct block_reader *blocks, struct err *err)
{
    if (require(blocks, blocks->next + MAGIC_BITS + CHECKSUM_BITS, err) < 0)
        return -1;
    uint64_t magic = bits_at(blocks, blocks->next, MAGIC_BITS);
    if (magic == END_MAGIC)
        return pass_end_mark(blocks, err);
    if (magic != BLOCK_MAGIC)
        return refuse("no block follows the header", err);
    if (blocks->next >= blocks->end_bit && !blocks->past_own_blocks) {
        blocks->past_own_blocks = true;
        *blocks->own_end = blocks->position;
    }
    return open_block(blocks, err);
}

static int find_first_block(struct block_reader *blocks, struct err *err)
{
    for (; blocks->next < blocks->end_bit; blocks->next++) {
        int reached = reach(blocks, blocks->next + MAGIC_BITS, err);
        if (reached < 0)
            return -1;
        if (!reached)
            break;
        if (bits_at(blocks, blocks->next, MAGIC_BITS) != BLOCK_MAGIC)
            continue;
        struct err cause;
        if (open_block(blocks, &cause) == 0)
            return 0;
        if (cause.kind != ERR_INVALID)
            return err_forward(err, &cause);
    }
    blocks->finished = true;
    return 0;
}

static ssize_t read_blocks(struct byte_source *source, char *into, size_t capacity, struct err *err)
{
    struct block_reader *blocks = CONTAINER_OF(source, struct block_reader, source);
    struct flow flow = { .in = SLICE_EMPTY, .out = into, .room = min_u64(capacity, GIB) };
    while (!blocks->finished && flow.out == into) {
        if (!blocks->in_block) {
            if (pass_next(blocks, err) < 0)
                return -1;
        } else if (blocks->decoder->step(blocks->decoder, &flow, err) < 0) {
            return -1;
        } else {
            blocks->in_block = flow.room == 0;
        }
    }
    blocks->position += (uint64_t)(flow.out - into);
    return flow.out - into;
}

static int close_blocks(struct byte_source *source, struct err *err)
{
    struct block_reader *blocks = CONTAINER_OF(source, struct block_reader, source);
    int rc = blocks->packed->close(blocks->packed, err);
    coder_free(blocks->decoder);
    buf_free(&blocks->window);
    free(blocks);
    return rc;
}

struct byte_source *bzip2_decode_range(struct byte_source *packed, uint64_t start, uint64_t end,
                                       uint64_t *own_end, struct err *err)
{
    struct block_reader *blocks = xmalloc(sizeof *blocks);
    *blocks = (struct block_reader){
        .source = { read_blocks, close_blocks },
        .packed = packed,
        .decoder = codec_bzip2.new_decoder(err),
        .window_offset = start,
        .next = 8 * start,
        .end_bit = 8 * end,
        .position = start,
        .own_end = own_end,
    };
    if (blocks->decoder && (start ? find_first_block(blocks, err) : pass_header(blocks, err)) == 0)
        return &blocks->source;
    (void)close_blocks(&blocks->source, &(struct err){ 0 });
    return NULL;
}
