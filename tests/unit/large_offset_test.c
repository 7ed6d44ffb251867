/* Positions past 4 GiB, in sparse files so that they cost nothing. */
#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "engine/map_output.h"
#include "engine/segment_reader.h"
#include "storage/storage.h"
#include "tests/unit/file_support.h"

#define FAR (5 * GIB + 3)
#define SEED 7

START_TEST(a_partition_far_into_map_output)
{
    const char *path = test_path(&test_arena, "map");
    struct map_output_writer writer;
    map_output_create(&writer, path, SEED, 1, NULL);
    writer.segments.flushed += FAR; /* as if that much had been written */
    struct coded_record record = { .suffix = random_text(0, "key", 3),
                                   .value = random_text(1, "value", 9) };
    map_output_begin_partition(&writer);
    segment_add(&writer.segments, &record);
    map_output_end_partition(&writer);
    struct err err;
    ck_assert_ok(map_output_close(&writer, true, &err), &err);

    struct segment segment;
    ck_assert_ok(map_output_find(path, SEED, 0, &segment, &err), &err);
    ck_assert_uint_gt(segment.offset, FAR);
    ck_assert_ok(segment_verify(&segment, &err), &err);
    ck_assert_uint_gt(segment.size, 0);
}

START_TEST(input_far_into_a_file)
{
    char *path = test_path(&test_arena, "input");
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    ck_assert_int_eq(file_write_at(fd, slice_of("far"), FAR), 0);
    ck_assert_int_eq(close(fd), 0);

    struct err err;
    struct storage_entry entry;
    ck_assert_ok(storage_posix.inspect(path, &entry, &err), &err);
    ck_assert_uint_eq(entry.size, FAR + 3);
    Pb__InputFile file = { .path = path, .size = entry.size, .modified_ns = entry.modified_ns };
    struct byte_source *source = storage_posix.open(&file, FAR, file.size, &err);
    ck_assert_msg(source, "%s", err.text);
    char bytes[8] = "";
    ck_assert_int_eq(source->read(source, bytes, sizeof bytes, &err), 3);
    ck_assert_str_eq(bytes, "far");
    ck_assert_ok(source->close(source, &err), &err);
}

SUITE("large_offset", a_partition_far_into_map_output, input_far_into_a_file)
