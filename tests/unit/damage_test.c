/* Whatever happens to a map's output, reading it gives an error rather than other records. */
#include "engine/map_output.h"
#include "engine/merge.h"
#include "tests/unit/file_support.h"

#define SEED 7

/* One partition that has one key. */
static struct slice write_output(size_t records, size_t value_size, const struct codec *codec)
{
    struct map_output_writer writer;
    map_output_create(&writer, test_path(&test_arena, "whole"), SEED, 1, codec);
    map_output_begin_partition(&writer);
    for (size_t i = 0; i < records; i++) {
        struct coded_record record = { .same_key = i > 0,
                                       .suffix = random_text(0, "key", 3),
                                       .value = random_text(i, "aaab", value_size) };
        segment_add(&writer.segments, &record);
    }
    map_output_end_partition(&writer);
    struct err err;
    ck_assert_ok(map_output_close(&writer, true, &err), &err);
    return get_file("whole");
}

/* Returns the number of records, or -1 if the file is reported as damaged. */
static int count_records(struct slice file, uint32_t seed)
{
    struct segment segment;
    struct err err = { 0 };
    int count = 0;
    if (map_output_find(put_file("read", file)->path, seed, 0, &segment, &err) == 0) {
        struct merger *merger = merger_open(&segment, 1);
        struct record_stream *stream = merger_stream(merger);
        while (stream->next(stream))
            count++;
        err = stream->err;
        merger_close(merger);
    }
    ck_assert_msg(!err_is_set(&err) || err.kind == ERR_CORRUPT, "%s", err.text);
    return err_is_set(&err) ? -1 : count;
}

static void check_every_byte(const struct codec *codec)
{
    struct slice file = write_output(5, 60, codec);
    ck_assert_int_eq(count_records(file, SEED), 5);
    ck_assert_int_eq(count_records(file, SEED + 1), -1);
    char *bytes = (char *)file.data;
    for (size_t i = 0; i < file.size; i++) {
        ck_assert_int_eq(count_records((struct slice){ bytes, i }, SEED), -1);
        bytes[i] ^= 1 << i % 8;
        ck_assert_msg(count_records(file, SEED) == -1, "a change to byte %zu is missed", i);
        bytes[i] ^= 1 << i % 8;
    }
}

START_TEST(a_changed_bit_or_early_end_is_caught)
{
    check_every_byte(NULL);
}

START_TEST(the_same_when_compressed)
{
    struct err err;
    check_every_byte(codec_by_name("lz4", &err));
}

START_TEST(a_repeated_block_is_caught)
{
    struct slice file = write_output(4, BLOCK_TARGET_SIZE, NULL);
    ck_assert_int_eq(count_records(file, SEED), 4);
    struct segment segment;
    struct err err;
    ck_assert_ok(map_output_find(test_path(&test_arena, "whole"), SEED, 0, &segment, &err), &err);
    char *first = (char *)file.data + segment.offset;
    char *second = first + BLOCK_HEADER_SIZE + block_read_header(first).stored_size;
    size_t size = BLOCK_HEADER_SIZE + block_read_header(second).stored_size;
    ck_assert_uint_eq(block_read_header(second + size).stored_size, size - BLOCK_HEADER_SIZE);
    memcpy(second + size, second, size);
    ck_assert_int_eq(count_records(file, SEED), -1);
}

START_TEST(impossible_numbers_are_caught_under_a_right_checksum)
{
    struct slice file = write_output(1, 1, NULL);
    char *entry = (char *)file.data + strlen("weftmap1");
    for (char *number = entry; number <= entry + sizeof(uint64_t); number += sizeof(uint64_t)) {
        uint64_t before = load_u64(number);
        store_u64(number, UINT64_MAX - 8);
        store_u32(entry + 20, checksum(partition_seed(SEED, 0), entry, 20));
        struct segment segment;
        struct err err;
        ck_assert(index_entry_parse(entry, SEED, 0, &segment, &err) < 0 && err.kind == ERR_CORRUPT);
        store_u64(number, before);
    }
}

SUITE("damage", a_changed_bit_or_early_end_is_caught, the_same_when_compressed,
      a_repeated_block_is_caught, impossible_numbers_are_caught_under_a_right_checksum)
