/* Part files, SequenceFiles written and read back, and Hadoop's types. */
#include <math.h>

#include "format/java_number.h"
#include "format/output_part.h"
#include "tests/unit/file_support.h"

#define SEQUENCE "mapred.output.format.class=SequenceFileOutputFormat"
#define COMPRESS "mapred.output.compress=true"
#define CODEC "mapred.output.compression.codec="
#define COMPRESSION "mapred.output.compression.type="
#define SMALL_BLOCKS "mapred.output.compression.type=BLOCK", "io.seqfile.compress.blocksize=100"

/* Record i is the number i and `value`. Returns the name of the file left, or "". */
static const char *write_part(const struct settings *settings, enum writable_type value_type,
                              struct slice value, uint64_t count, uint64_t *bytes_written)
{
    struct err err;
    struct output_part part = {
        test_path(&test_arena, "."), "attempt", .number = 7, .key_type = WRITABLE_INT,
        .value_type = value_type,
    };
    shell("rm -rf attempt");
    ck_assert_ok(output_part_open(&part, settings, &err), &err);
    for (uint64_t i = 0; i < count; i++) {
        char key[4];
        store_big_endian(key, i, sizeof key);
        part.sink->put(part.sink, (struct slice){ key, sizeof key }, value);
    }
    ck_assert_uint_eq(part.sink->records, count);
    ck_assert_ok(output_part_close(&part, true, &err), &err);
    *bytes_written = part.bytes_written;
    shell("ls attempt | tr -d '\\n' >names");
    return get_file("names").data;
}

static struct slice sequence_of(const struct settings *settings, struct slice value, uint64_t count)
{
    uint64_t size;
    ck_assert_str_eq(write_part(settings, WRITABLE_TEXT, value, count, &size), "part-00007");
    return get_file("attempt/part-00007");
}

static struct slice records_of(struct slice value, int count)
{
    struct buf records = { 0 };
    for (int i = 0; i < count; i++)
        buf_printf(&records, "%d=%s|", i, value.data);
    return keep(&records);
}

START_TEST(a_part_is_named_compressed_and_counted)
{
    uint64_t size;
    const char *name =
        write_part(SETTINGS(COMPRESS, CODEC "GzipCodec"), WRITABLE_BYTES, slice_of("hi"), 2, &size);
    ck_assert_str_eq(name, "part-00007.gz");
    ck_assert_uint_eq(size, get_file("attempt/part-00007.gz").size);
    shell("gzip -dc attempt/* >text");
    ck_assert_str_eq(get_file("text").data, "0\t68 69\n1\t68 69\n");
    name = write_part(SETTINGS(COMPRESS), WRITABLE_TEXT, SLICE_EMPTY, 0, &size);
    ck_assert_str_eq(name, "part-00007.deflate");
}
END_TEST

START_TEST(when_text_has_no_separator)
{
    uint64_t size;
    write_part(SETTINGS(HADOOP_RULES), WRITABLE_TEXT, SLICE_EMPTY, 1, &size);
    ck_assert_str_eq(get_file("attempt/part-00007").data, "0\t\n");
    write_part(SETTINGS(HADOOP_RULES), WRITABLE_NULL, SLICE_EMPTY, 1, &size);
    ck_assert_str_eq(get_file("attempt/part-00007").data, "0\n");
    write_part(SETTINGS(WEFT_RULES), WRITABLE_TEXT, SLICE_EMPTY, 1, &size);
    ck_assert_str_eq(get_file("attempt/part-00007").data, "0\n");
}
END_TEST

START_TEST(lazy_and_null_output_leave_no_file)
{
    uint64_t size;
    const struct settings *lazy = SETTINGS("weft.output.lazy=true", SEQUENCE);
    ck_assert_str_eq(write_part(lazy, WRITABLE_TEXT, SLICE_EMPTY, 1, &size), "part-00007");
    ck_assert_str_eq(write_part(lazy, WRITABLE_TEXT, SLICE_EMPTY, 0, &size), "");
    ck_assert_uint_eq(size, 0);
    const struct settings *none = SETTINGS("mapred.output.format.class=null", COMPRESS);
    ck_assert_str_eq(write_part(none, WRITABLE_TEXT, SLICE_EMPTY, 3, &size), "");
}
END_TEST

START_TEST(settings_are_checked_at_submission)
{
    struct err err;
    ck_assert_ok(formats_check(SETTINGS(COMPRESS, CODEC "SnappyCodec"), &err), &err);
    ck_assert_refused(formats_check(SETTINGS(COMPRESS, CODEC "LzoCodec"), &err), &err, "GzipCodec");
    ck_assert_refused(formats_check(SETTINGS("mapred.compress.map.output=true",
                                             "mapred.map.output.compression.codec=xz"),
                                    &err),
                      &err, "mapreduce.map.output.compress.codec");
    ck_assert_refused(formats_check(SETTINGS(INPUT_FORMAT "xml"), &err), &err, "both marks");
    ck_assert_refused(formats_check(SETTINGS("textinputformat.record.delimiter="), &err), &err,
                      "is empty");
}
END_TEST

START_TEST(sequence_files_in_every_compression_and_cut)
{
    static const char *const codecs[] = { "gzip", "deflate", "bzip2", "zstd", "lz4", "snappy" };
    static const char *const kinds[] = { "NONE", "RECORD", "BLOCK" };
    struct slice value = random_text(1, "abcdefghijklmnopqrstuvwxyz0123456789", 9000);
    struct slice expected = records_of(value, 40);
    for (size_t i = 0; i < COUNT_OF(codecs) * COUNT_OF(kinds); i++) {
        const struct settings *settings =
            SETTINGS(SEQUENCE, COMPRESS, arena_printf(&test_arena, CODEC "%s", codecs[i / 3]),
                     arena_printf(&test_arena, COMPRESSION "%s", kinds[i % 3]),
                     "io.seqfile.compress.blocksize=50000");
        Pb__InputFile *file = put_file("a.gz", sequence_of(settings, value, 40));
        check_cut(file, 7919, SETTINGS(INPUT_FORMAT "sequence"), expected);
        check_cut(file, UINT64_MAX, SETTINGS(INPUT_FORMAT "sequence-as-text"), expected);
        file = put_file("a", sequence_of(settings, value, 0));
        check_cut(file, 10, SETTINGS(INPUT_FORMAT "sequence"), SLICE_EMPTY);
    }
    const struct settings *blocks = SETTINGS(SEQUENCE, COMPRESS, SMALL_BLOCKS);
    check_every_cut(put_file("a", sequence_of(blocks, slice_of("v"), 50)),
                    SETTINGS(INPUT_FORMAT "sequence"), records_of(slice_of("v"), 50));
    check_cut(put_file("a", sequence_of(SETTINGS(SEQUENCE), slice_of("v"), 30000)), 50000,
              SETTINGS(INPUT_FORMAT "sequence-as-text"), records_of(slice_of("v"), 30000));
}
END_TEST

START_TEST(a_sequence_file_has_hadoops_layout_and_is_repeatable)
{
    struct slice file = sequence_of(SETTINGS(SEQUENCE), slice_of("v"), 1);
    struct slice header = BYTES_OF("SEQ\6 org.apache.hadoop.io.IntWritable"
                                   "\x19org.apache.hadoop.io.Text\0\0\0\0\0\0");
    struct slice marker = { file.data + header.size, 16 };
    ck_assert_same(file, join(join(header, marker), BYTES_OF("\0\0\0\6\0\0\0\4\0\0\0\0\1v")));
    ck_assert_same(file, sequence_of(SETTINGS(SEQUENCE), slice_of("v"), 1));
}
END_TEST

START_TEST(damaged_sequence_files_are_refused)
{
    struct err err;
    const struct settings *blocks = SETTINGS(SEQUENCE, COMPRESS, SMALL_BLOCKS);
    const struct settings *settings = SETTINGS(INPUT_FORMAT "sequence");
    struct slice file = sequence_of(blocks, slice_of("v"), 50), records;
    for (size_t at = 0; at < file.size; at++) {
        char *flipped = arena_copy(&test_arena, file);
        flipped[at] ^= (char)(1 << at % 8);
        if (read_cut(put_file("a", (struct slice){ flipped, file.size }), 1 + at, settings,
                     &records, &err) == 0)
            ck_assert_same(records, records_of(slice_of("v"), 50));
        else
            ck_assert_int_eq(err.kind, ERR_INVALID);
        if (slice_starts_with(slice_from(file, at), "\xFF\xFF\xFF\xFF")) /* the end of a block */
            continue;
        Pb__InputFile *cut = put_file("a", (struct slice){ file.data, at });
        ck_assert_refused(read_cut(cut, 60, settings, &records, &err), &err, "SequenceFile");
    }
    file = sequence_of(SETTINGS(SEQUENCE), slice_of("v"), 2);
    for (size_t lost = 1; lost < 14; lost++)
        check_unreadable(put_file("a", (struct slice){ file.data, file.size - lost }), settings,
                         "cut short");
    check_unreadable(put_file("a", BYTES_OF("SEQ\6\3a.B")), settings, "type a.B");
    check_unreadable(put_file("a", file), SETTINGS(WEFT_RULES), "sequence-as-text");
}
END_TEST

START_TEST(values_print_as_in_hadoop)
{
    const struct {
        enum writable_type type;
        struct slice packed;
        const char *text;
    } cases[] = {
        { WRITABLE_TEXT, BYTES_OF("\2hi"), "hi" },
        { WRITABLE_BYTES, BYTES_OF("\0\0\0\2\0\xFF"), "00 ff" },
        { WRITABLE_BYTES, BYTES_OF("\0\0\0\0"), "" },
        { WRITABLE_NULL, SLICE_EMPTY, "(null)" },
        { WRITABLE_BOOLEAN, BYTES_OF("\1"), "true" },
        { WRITABLE_BYTE, BYTES_OF("\x80"), "-128" },
        { WRITABLE_SHORT, BYTES_OF("\1\0"), "256" },
        { WRITABLE_INT, BYTES_OF("\xFF\xFF\xFF\xFB"), "-5" },
        { WRITABLE_LONG, BYTES_OF("\x80\0\0\0\0\0\0\0"), "-9223372036854775808" },
        { WRITABLE_VINT, BYTES_OF("\x90"), "-112" },
        { WRITABLE_VINT, BYTES_OF("\x87\x70"), "-113" },
        { WRITABLE_VLONG, BYTES_OF("\x8E\1\0"), "256" },
        { WRITABLE_FLOAT, BYTES_OF("\x3D\xCC\xCC\xCD"), "0.1" },
        { WRITABLE_DOUBLE, BYTES_OF("\xC0\x08\0\0\0\0\0\0"), "-3.0" },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct slice value;
        struct buf out = { 0 };
        ck_assert(!writable_unpack(cases[i].type, join(cases[i].packed, slice_of("x")), &value));
        ck_assert(writable_unpack(cases[i].type, cases[i].packed, &value));
        writable_pack(cases[i].type, value, &out);
        ck_assert_same(keep(&out), cases[i].packed);
        writable_print(cases[i].type, value, &out);
        ck_assert_str_eq(keep(&out).data, cases[i].text);
    }
    for (int shift = 0; shift < 128; shift++) {
        int64_t number = shift % 2 ? INT64_MIN >> shift / 2 : INT64_MAX >> shift / 2, back;
        struct buf out = { 0 };
        vint_append(&out, number);
        struct slice packed = keep(&out);
        ck_assert(vint_take(&packed, &back) && back == number && !packed.size);
    }
}
END_TEST

START_TEST(doubles_print_as_in_java)
{
    const double numbers[] = { 0,   -0.0,      100,       0.001,  0x1p-10,  9999999,    1e7,
                               1.5, 0.1 + 0.2, 0x1p-1074, -1e300, INFINITY, (double)NAN };
    struct buf out = { 0 };
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        java_print_double(numbers[i], &out);
        buf_append_byte(&out, ' ');
    }
    ck_assert_str_eq(keep(&out).data, "0.0 -0.0 100.0 0.001 9.765625E-4 9999999.0 1.0E7 1.5 "
                                      "0.30000000000000004 4.9E-324 -1.0E300 Infinity NaN ");
}
END_TEST

SUITE("output", a_part_is_named_compressed_and_counted, when_text_has_no_separator,
      lazy_and_null_output_leave_no_file, settings_are_checked_at_submission,
      sequence_files_in_every_compression_and_cut,
      a_sequence_file_has_hadoops_layout_and_is_repeatable, damaged_sequence_files_are_refused,
      values_print_as_in_hadoop, doubles_print_as_in_java)
