/* Writes SequenceFiles. */
#include <isa-l/crc64.h>

#include "codec/coder.h"
#include "format/file_writer.h"
#include "format/sequence.h"

#define CODEC_PACKAGE "org.apache.hadoop.io.compress."

struct sequence_writer {
    struct file_writer out;
    const struct codec *codec; /* or NULL */
    struct coder *encoder;
    size_t block_size; /* 0 unless it compresses blocks */
    bool has_header;
    char marker[SEQUENCE_MARKER_SIZE];
    uint64_t since_sync; /* bytes, or in a block, records */
    struct buf columns[COLUMN_COUNT], scratch;
};

/* Random bytes would make the file differ from run to run, and fixed ones would also be found in
 * a SequenceFile that is stored inside another. */
static void choose_marker(struct sequence_writer *writer, struct slice key, struct slice value)
{
    uint64_t hash = 0x9E3779B97F4A7C15;
    for (size_t at = 0; at < SEQUENCE_MARKER_SIZE; at += sizeof hash) {
        hash = crc64_ecma_refl(hash, (const uint8_t *)key.data, key.size);
        hash = crc64_ecma_refl(hash, (const uint8_t *)value.data, value.size) * 0xBF58476D1CE4E5B9;
        store_u64(writer->marker + at, hash);
    }
}

static void append_header(struct sequence_writer *writer, struct slice key, struct slice value)
{
    struct buf *out = &writer->out.pending;
    buf_printf(out, SEQUENCE_MAGIC);
    writable_pack(WRITABLE_TEXT, slice_of(writable_class(writer->out.writer.key_type)), out);
    writable_pack(WRITABLE_TEXT, slice_of(writable_class(writer->out.writer.value_type)), out);
    buf_append_byte(out, writer->codec != NULL);
    buf_append_byte(out, writer->block_size != 0);
    if (writer->codec) {
        char *name = xasprintf(CODEC_PACKAGE "%s", writer->codec->hadoop_class);
        writable_pack(WRITABLE_TEXT, slice_of(name), out);
        free(name);
    }
    buf_append_big_endian(out, 0, SEQUENCE_INT_SIZE); /* no metadata */
    choose_marker(writer, key, value);
    buf_append(out, (struct slice){ writer->marker, sizeof writer->marker });
    writer->has_header = true;
}

static void append_sync(struct sequence_writer *writer)
{
    buf_printf(&writer->out.pending, SEQUENCE_ESCAPE);
    buf_append(&writer->out.pending, (struct slice){ writer->marker, sizeof writer->marker });
    writer->since_sync = 0;
}

/* Empties `raw`. */
static void encode(struct sequence_writer *writer, struct buf *raw, struct buf *out)
{
    struct err *err = &writer->out.writer.sink.err;
    if (!err_is_set(err))
        (void)coder_encode(writer->encoder, buf_slice(raw), true, out, err);
    raw->size = 0;
}

static void add_record(struct sequence_writer *writer, struct slice key, struct slice value)
{
    struct buf *out = &writer->out.pending;
    if (writer->since_sync >= SEQUENCE_SYNC_INTERVAL)
        append_sync(writer);
    size_t start = out->size, key_start = start + 2 * SEQUENCE_INT_SIZE;
    buf_append_big_endian(out, 0, 2 * SEQUENCE_INT_SIZE);
    writable_pack(writer->out.writer.key_type, key, out);
    size_t key_size = out->size - key_start;
    writable_pack(writer->out.writer.value_type, value, writer->codec ? &writer->scratch : out);
    if (writer->codec)
        encode(writer, &writer->scratch, out);
    store_big_endian(out->data + start, out->size - key_start, SEQUENCE_INT_SIZE);
    store_big_endian(out->data + start + SEQUENCE_INT_SIZE, key_size, SEQUENCE_INT_SIZE);
    writer->since_sync += out->size - start;
}

static void append_block(struct sequence_writer *writer)
{
    int64_t records = (int64_t)writer->since_sync;
    append_sync(writer);
    vint_append(&writer->out.pending, records);
    for (size_t i = 0; i < COLUMN_COUNT; i++) {
        writer->scratch.size = 0;
        encode(writer, &writer->columns[i], &writer->scratch);
        writable_pack(WRITABLE_TEXT, buf_slice(&writer->scratch), &writer->out.pending);
    }
}

static void add_cell(enum writable_type type, struct slice cell, struct buf *sizes,
                     struct buf *cells)
{
    size_t start = cells->size;
    writable_pack(type, cell, cells);
    vint_append(sizes, (int64_t)(cells->size - start));
}

static void add_to_block(struct sequence_writer *writer, struct slice key, struct slice value)
{
    struct buf *columns = writer->columns;
    const struct record_writer *types = &writer->out.writer;
    add_cell(types->key_type, key, &columns[COLUMN_KEY_SIZES], &columns[COLUMN_KEYS]);
    add_cell(types->value_type, value, &columns[COLUMN_VALUE_SIZES], &columns[COLUMN_VALUES]);
    writer->since_sync++;
    size_t size = 0;
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        size += columns[i].size;
    if (size >= writer->block_size)
        append_block(writer);
}

static void put_record(struct record_sink *sink, struct slice key, struct slice value)
{
    struct sequence_writer *writer = CONTAINER_OF(sink, struct sequence_writer, out.writer.sink);
    if (UNLIKELY(!writer->has_header))
        append_header(writer, key, value);
    (writer->block_size ? add_to_block : add_record)(writer, key, value);
    file_writer_count(&writer->out);
}

static int close_sequence(struct record_writer *base, bool keep, struct err *err)
{
    struct sequence_writer *writer = CONTAINER_OF(base, struct sequence_writer, out.writer);
    if (!writer->has_header)
        append_header(writer, SLICE_EMPTY, SLICE_EMPTY);
    if (keep && writer->block_size && writer->since_sync)
        append_block(writer);
    coder_free(writer->encoder);
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        buf_free(&writer->columns[i]);
    buf_free(&writer->scratch);
    return file_writer_close(base, keep, err);
}

static struct record_writer *open_sequence(struct byte_sink *file, const struct settings *settings)
{
    struct sequence_writer *writer = xmalloc(sizeof *writer);
    *writer = (struct sequence_writer){
        .out = { .writer = { .sink.put = put_record, .close = close_sequence }, .file = file },
    };
    struct err *err = &writer->out.writer.sink.err;
    const char *compression = settings_text(settings, SETTING_SEQUENCE_COMPRESSION);
    if (strcmp(compression, "NONE") != 0 && output_codec_find(settings, &writer->codec, err) == 0 &&
        writer->codec) {
        writer->encoder = writer->codec->new_encoder(err);
        if (strcmp(compression, "BLOCK") == 0)
            writer->block_size = (size_t)settings_integer(settings, SETTING_SEQUENCE_BLOCK_SIZE);
    }
    return &writer->out.writer;
}

const struct output_format output_format_sequence = {
    .name = "sequence",
    .hadoop_class = "SequenceFileOutputFormat",
    .open = open_sequence,
    .compresses_itself = true,
};
