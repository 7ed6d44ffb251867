/* SequenceFiles of every type and kind of compression. */
#include "format/sequence.h"
#include "tests/fuzz/records.h"

#define TYPES (WRITABLE_TYPED_BYTES + 1)

static const char *const codecs[] = { "lz4", "snappy", "zstd", "gzip", "deflate", "bzip2" };
static const char *const kinds[] = { "NONE", "RECORD", "BLOCK" };

struct memory_file {
    struct byte_sink sink;
    struct buf bytes;
};

static int write_to_memory(struct byte_sink *sink, struct slice bytes, struct err *err)
{
    (void)err;
    buf_append(&CONTAINER_OF(sink, struct memory_file, sink)->bytes, bytes);
    return 0;
}

static int leave_open(struct byte_sink *sink, bool keep, struct err *err)
{
    (void)sink, (void)keep, (void)err;
    return 0;
}

/* False if the next piece is no value of the type. */
static bool draw_value(struct slice *input, enum writable_type type, struct slice *value)
{
    struct buf packed = { 0 };
    writable_pack(type, draw_piece(input), &packed);
    return writable_unpack(type, fuzz_keep(&packed), value);
}

/* Returns the file that `input` describes, and lists its records. */
static struct slice write_file(struct slice input, struct slice *records)
{
    fuzz_set(SETTING_OUTPUT_COMPRESS, "true");
    fuzz_set(SETTING_OUTPUT_CODEC, DRAW_FROM(&input, codecs));
    fuzz_set(SETTING_SEQUENCE_COMPRESSION, DRAW_FROM(&input, kinds));
    fuzz_set(SETTING_SEQUENCE_BLOCK_SIZE, "24");
    struct memory_file file = { .sink = { write_to_memory, leave_open } };
    struct record_writer *writer = output_format_sequence.open(&file.sink, &fuzz_settings);
    writer->key_type = draw_below(&input, TYPES);
    writer->value_type = draw_below(&input, TYPES);
    struct buf listed = { 0 };
    while (input.size && writer->sink.records < 8) {
        struct slice key, value;
        if (draw_value(&input, writer->key_type, &key) &&
            draw_value(&input, writer->value_type, &value)) {
            writer->sink.put(&writer->sink, key, value);
            append_record(&listed, key, value);
        }
    }
    struct err err;
    REQUIRE_OK(writer->close(writer, true, &err), &err);
    *records = fuzz_keep(&listed);
    return fuzz_keep(&file.bytes);
}

static void run_round_trip(struct slice input)
{
    struct cuts cuts = draw_cuts(&input);
    struct slice records, bytes = write_file(input, &records);
    Pb__InputFile *file = input_file_of("written", bytes);
    fuzz_set(SETTING_INPUT_FORMAT, "sequence");
    REQUIRE(same_outcome(read_whole(file), records));
    /* The format cannot tell a sync from its copy inside a record. */
    if (!memmem(records.data, records.size, SEQUENCE_ESCAPE, SEQUENCE_INT_SIZE))
        REQUIRE(same_outcome(read_cut(file, cuts), records));
}

/* Each is a key type, a value type, and pieces. */
static const char *const contents[] = {
    "003key5value0:0123456789>a longer value3end",
    "7;8abcdefgh8ijklmnop8qrstuvwx8yz012345",
    "<12\0012\001\002",
    "8:1a4abcd2\217\3774efgh",
};

static void seed_round_trip(void)
{
    for (size_t i = 0; i < COUNT_OF(contents); i++)
        SEED(arena_printf(&fuzz_arena, SOME_CUTS "%zu%zu", i, i % COUNT_OF(kinds)), contents[i]);
}

static void run_any_bytes(struct slice input)
{
    static const char *const formats[] = { "sequence", "sequence-as-text", "auto" };
    fuzz_set(SETTING_MAP_MEMORY, "16");
    fuzz_set(SETTING_INPUT_FORMAT, DRAW_FROM(&input, formats));
    struct cuts cuts = draw_cuts(&input);
    Pb__InputFile *file = input_file_of("any", input);
    bool sound_in_ranges = read_cut(file, cuts).data != NULL;
    REQUIRE(read_whole(file).data || !sound_in_ranges);
}

static void seed_any_bytes(void)
{
    for (size_t i = 0; i < COUNT_OF(codecs) * COUNT_OF(kinds); i++) {
        const char *recipe = arena_printf(&fuzz_arena, "%zu%zu%s", i / COUNT_OF(kinds),
                                          i % COUNT_OF(kinds), contents[i % COUNT_OF(contents)]);
        struct slice records;
        fuzz_seed(i % 2 ? "0" SOME_CUTS : "1" SOME_CUTS, write_file(slice_of(recipe), &records));
    }
}

FUZZ_TARGET("sequence_file", SEQUENCE_ESCAPE " \4Text \14NullWritable \14VIntWritable \10Lz4Codec",
            { run_round_trip, seed_round_trip }, { run_any_bytes, seed_any_bytes })
