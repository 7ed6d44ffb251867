/* Map output: its index, its blocks and records, and the HTTP replies that carry it. */
#include <poll.h>
#include <pthread.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/file.h"
#include "engine/map_output.h"
#include "engine/merge.h"
#include "engine/segment_reader.h"
#include "net/address.h"
#include "net/rpc_client.h"
#include "proto/master.pb-c.h"
#include "tests/fuzz/map_outputs.h"
#include "tests/fuzz/records.h"

#define MAP_SEED 7
#define SAMPLE_RECORDS                                                                             \
    "03key1a"                                                                                      \
    "1>a longer key 11b"                                                                           \
    "0>a longer key 21c"                                                                           \
    "13key1d"                                                                                      \
    "20>xxxxxxxxxxxxxx"

static const struct codec *const codecs[] = { NULL, &codec_lz4, &codec_zstd };

/* The merged records, as append_record() lists them. `data` is NULL if they are damaged. */
static struct slice merge(const struct segment *segments, size_t count)
{
    struct merger *merger = merger_open(segments, count);
    struct groups groups = { .stream = merger_stream(merger) };
    struct buf listed = { 0 };
    while (listed.size < MIB && groups_next_key(&groups))
        for (struct slice value; listed.size < MIB && groups_next_value(&groups, &value);)
            append_record(&listed, buf_slice(&groups.key), value);
    bool damaged = err_is_set(&groups.stream->err);
    if (damaged)
        REQUIRE_KIND(&groups.stream->err, ERR_CORRUPT);
    groups_free(&groups);
    merger_close(merger);
    struct slice records = fuzz_keep(&listed);
    return damaged ? (struct slice){ 0 } : records;
}

/* Each piece is a block's payload, under a checksum that is right. */
static struct segment draw_segment(struct slice *input, uint32_t origin)
{
    struct buf blocks = { 0 };
    uint32_t chain = MAP_SEED;
    for (bool last = false; !last;) {
        last = draw_below(input, 2) == 0;
        struct block_header header = { .codec = draw_below(input, 4), .last = last };
        header.raw_size = draw_below(input, 256);
        struct slice payload = draw_piece(input);
        header.stored_size = payload.size;
        size_t start = blocks.size;
        buf_printf(&blocks, "%*s", BLOCK_HEADER_SIZE, "");
        buf_append(&blocks, payload);
        block_seal(blocks.data + start, header, &chain);
    }
    size_t size = blocks.size;
    buf_printf(&blocks, "%*s", BYTES_PADDING, "");
    return (struct segment){ .memory = fuzz_keep(&blocks).data,
                             .size = size,
                             .largest_block = 250,
                             .seed = MAP_SEED,
                             .origin = origin };
}

static void run_blocks(struct slice input)
{
    struct segment segments[PARTITIONS];
    size_t count = 0;
    for (; count < PARTITIONS && input.size; count++)
        segments[count] = draw_segment(&input, count);
    merge(segments, count);
}

static void seed_blocks(void)
{
    struct slice records = fuzz_copy(slice_of("\2\10\1longerk1a\4\2\1k2b\1\5\1c"));
    struct buf seed = { 0 };
    for (size_t i = 0; i < COUNT_OF(codecs); i++) {
        struct buf payload = { 0 };
        if (codecs[i])
            codecs[i]->compress(records, &payload);
        else
            buf_append(&payload, records);
        buf_printf(&seed, "0%zu%c", i, (char)('0' + records.size));
        append_piece(&seed, fuzz_keep(&payload));
    }
    fuzz_seed("", fuzz_keep(&seed));
}

struct record {
    struct slice key, value;
    size_t segment, index;
};

static int compare_records(const void *left, const void *right)
{
    const struct record *a = left, *b = right;
    int order = slice_compare(a->key, b->key);
    order = order ? order : (int)a->segment - (int)b->segment;
    return order ? order : (int)a->index - (int)b->index;
}

static void write_partition(struct map_output_writer *writer, const struct record *records,
                            size_t count, size_t segment)
{
    map_output_begin_partition(writer);
    const struct slice *before = NULL;
    for (const struct record *r = records; r < records + count; r++) {
        if (r->segment != segment)
            continue;
        size_t common = 0;
        while (before && common < min_u64(before->size, r->key.size) &&
               before->data[common] == r->key.data[common])
            common++;
        struct coded_record coded = { .same_key = before && slice_equal(*before, r->key),
                                      .value = r->value };
        record_set_key(&coded, r->key, common);
        if (before && r->index % 4 == 0)
            segment_next_block(&writer->segments);
        segment_add(&writer->segments, &coded);
        before = &r->key;
    }
    map_output_end_partition(writer);
}

/* Returns the bytes of a map's output, and lists its partitions' records as they should merge. */
static struct slice write_output(struct slice input, struct slice *merged)
{
    const struct codec *codec = DRAW_FROM(&input, codecs);
    struct record records[32];
    size_t count = 0;
    for (; count < COUNT_OF(records) && input.size; count++) {
        records[count].index = count;
        records[count].segment = draw_below(&input, PARTITIONS);
        records[count].key = draw_piece(&input);
        records[count].value = draw_piece(&input);
    }
    qsort(records, count, sizeof *records, compare_records);
    struct buf bytes = { 0 };
    for (size_t i = 0; i < count; i++)
        append_record(&bytes, records[i].key, records[i].value);
    *merged = fuzz_keep(&bytes);

    struct err err;
    struct map_output_writer writer;
    const char *path = fuzz_path("written");
    (void)unlink(path);
    map_output_create(&writer, path, MAP_SEED, PARTITIONS, codec);
    for (size_t segment = 0; segment < PARTITIONS; segment++)
        write_partition(&writer, records, count, segment);
    REQUIRE_OK(map_output_close(&writer, true, &err), &err);
    REQUIRE_OK(file_read(path, MIB, &bytes, &err), &err);
    return fuzz_keep(&bytes);
}

static struct slice read_output(struct slice bytes)
{
    const char *path = fuzz_file("output", bytes);
    struct segment segments[PARTITIONS];
    for (uint32_t i = 0; i < PARTITIONS; i++) {
        struct err err;
        if (map_output_find(path, MAP_SEED, i, &segments[i], &err) < 0) {
            REQUIRE_KIND(&err, ERR_CORRUPT);
            return (struct slice){ 0 };
        }
        segments[i].origin = i;
    }
    return merge(segments, PARTITIONS);
}

/* What was written is read back, and damage to any byte is noticed. */
static void run_round_trip(struct slice input)
{
    size_t place = draw_place(&input, UINT16_MAX);
    unsigned flipped = 1 + draw_below(&input, 255);
    struct slice merged, bytes = write_output(input, &merged);
    REQUIRE(same_outcome(read_output(bytes), merged));
    ((uint8_t *)bytes.data)[place % bytes.size] ^= flipped;
    REQUIRE(!read_output(bytes).data);
}

static void seed_round_trip(void)
{
    SEED("0z00", SAMPLE_RECORDS);
    SEED("0951", SAMPLE_RECORDS);
}

static void run_index(struct slice input)
{
    read_output(with_index_sealed(input, MAP_SEED));
}

static void seed_index(void)
{
    struct slice merged;
    fuzz_seed("", write_output(slice_of("1" SAMPLE_RECORDS), &merged));
}

struct one_reply {
    int listener;
    struct slice bytes;
};

static void *send_reply(void *context)
{
    const struct one_reply *reply = context;
    REQUIRE(poll(&(struct pollfd){ reply->listener, POLLIN, 0 }, 1, -1) == 1);
    int fd = accept(reply->listener, NULL, NULL);
    char request[512];
    REQUIRE(fd >= 0 && read(fd, request, sizeof request) > 0);
    (void)send(fd, reply->bytes.data, reply->bytes.size, MSG_NOSIGNAL);
    (void)close(fd);
    return NULL;
}

static void run_reply(struct slice input)
{
    static struct address address;
    static struct one_reply reply;
    struct err err;
    if (!*address.text)
        reply.listener = address_listen(fuzz_socket("replies"), &address, &err);
    REQUIRE_OK(reply.listener, &err);
    reply.bytes = input;
    pthread_t server;
    REQUIRE(pthread_create(&server, NULL, send_reply, &reply) == 0);
    struct rpc_client *client =
        rpc_client_new(&(struct rpc_peer){ .address = address.text, .token = "token" });
    Pb__NewJob request = PB__NEW_JOB__INIT;
    if (!rpc_call(client, &request.base, &pb__new_job_reply__descriptor, &fuzz_arena, &err))
        REQUIRE(err_is_set(&err));
    rpc_client_free(client);
    REQUIRE(pthread_join(server, NULL) == 0);
}

static void seed_reply(void)
{
    SEED("", "HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\n\n\3job");
    SEED("", "HTTP/1.1 200 OK\r\nContent-Length: 999999999\r\n\r\n");
    SEED("", "HTTP/1.1 400 No\r\n" RPC_ERROR_HEADER ": 3\r\ncontent-length: 4\r\n\r\ngone");
}

FUZZ_TARGET("shuffle", "\xFF\xFF\xFF\xFF\x0F sixsix \r\n\r\n 999999999",
            { run_blocks, seed_blocks }, { run_round_trip, seed_round_trip },
            { run_index, seed_index }, { run_reply, seed_reply })
