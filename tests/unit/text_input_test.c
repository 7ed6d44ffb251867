/* However a file of text is cut into ranges, each record is read once. */
#include "base/text.h"
#include "format/lines.h"
#include "tests/unit/file_support.h"

#define DELIMITER "textinputformat.record.delimiter="
#define XML(begin, end)                                                                            \
    SETTINGS(INPUT_FORMAT "xml", "stream.recordreader.begin=" begin, "stream.recordreader.end=" end)

/* The plain way: at each byte, the first of `ends` that is there ends a record. */
static struct slice records_of(struct slice text, const char *const *ends)
{
    struct buf out = { 0 };
    for (bool open = false; text.size || open;) {
        const char *const *end = ends;
        while (*end && !slice_starts_with(text, *end))
            end++;
        open = !*end && text.size;
        buf_append_byte(&out, open ? *text.data : '|');
        text = slice_from(text, *end ? strlen(*end) : open);
    }
    return keep(&out);
}

static const char *const weft_ends[] = { "\r\n", "\n", NULL };
static const char *const hadoop_ends[] = { "\r\n", "\n", "\r", NULL };

START_TEST(lines_under_both_rules)
{
    for (uint64_t seed = 0; seed < 40; seed++) {
        struct slice text = random_text(seed, "ab\r\n", seed);
        Pb__InputFile *file = put_file("a", seed % 3 ? text : join(slice_of(UTF8_BOM), text));
        check_every_cut(file, SETTINGS(WEFT_RULES, "weft.input.allow.cr=true"),
                        records_of(text, weft_ends));
        check_every_cut(file, SETTINGS(HADOOP_RULES), records_of(text, hadoop_ends));
        check_every_cut(file, SETTINGS(HADOOP_RULES, INPUT_FORMAT "n-line"),
                        records_of(text, hadoop_ends));
    }
}
END_TEST

START_TEST(a_line_at_a_border_belongs_to_the_earlier_range)
{
    struct err err;
    struct buf out = { 0 };
    Pb__FileRange range = { .file = put_file("a", slice_of("one\ntwo\nsix\n")), .length = 4 };
    ck_assert_ok(read_range(&range, SETTINGS(HADOOP_RULES), &out, &err), &err);
    ck_assert_str_eq(keep(&out).data, "one|two|");
}
END_TEST

START_TEST(lines_are_found_in_a_buffer_that_fills_bit_by_bit)
{
    for (uint64_t seed = 0; seed < 200; seed++) {
        struct slice text = random_text(seed, seed % 4 < 2 ? "a\r\n" : "abcdefghijklm\r\n", 500);
        struct line_finder finder = { .lone_cr_ends_line = seed % 2 };
        struct slice rest = { text.data, 0 };
        struct buf out = { 0 };
        uint64_t state = seed;
        for (size_t left = text.size; left || rest.size;) {
            size_t more = min_u64(test_random(&state, 100), left);
            rest.size += more;
            left -= more;
            struct input_record lines[3];
            size_t count = lines_take(&finder, &rest, !left, 0, lines, COUNT_OF(lines));
            for (size_t i = 0; i < count; i++)
                buf_printf(&out, "%.*s|", (int)lines[i].value.size, lines[i].value.data);
        }
        ck_assert_same(keep(&out), records_of(text, seed % 2 ? hadoop_ends : weft_ends));
    }
}
END_TEST

START_TEST(delimiters_that_overlap_themselves)
{
    static const char *const delimiters[] = { "a", "ab", "aa", "aba", "aaa", "abab", "aab" };
    for (uint64_t seed = 0; seed < 10 * COUNT_OF(delimiters); seed++) {
        const char *ends[] = { delimiters[seed % COUNT_OF(delimiters)], NULL };
        struct slice text = random_text(seed, seed % 2 ? "aab" : "ab", 40);
        check_every_cut(put_file("a", text),
                        SETTINGS(arena_printf(&test_arena, DELIMITER "%s", ends[0])),
                        records_of(text, ends));
    }
}
END_TEST

START_TEST(records_straddle_reads_and_codecs)
{
    struct slice text = join(random_text(1, "abc\r\n\n", 200000), random_text(2, "xy", 200000));
    const struct settings *paragraphs = SETTINGS(DELIMITER "\n\n");
    struct slice lines = records_of(text, hadoop_ends);
    struct slice blocks = records_of(text, (const char *const[]){ "\n\n", NULL });
    Pb__InputFile *file = put_file("a", text),
                  *packed = put_file("a.gz", encoded(&codec_gzip, text));
    for (uint64_t size = 3001; size < 2 * text.size; size *= 3) {
        check_cut(file, size, SETTINGS(HADOOP_RULES), lines);
        check_cut(file, size, paragraphs, blocks);
    }
    check_cut(packed, UINT64_MAX, SETTINGS(HADOOP_RULES), lines);
    check_cut(packed, UINT64_MAX, paragraphs, blocks);
}
END_TEST

START_TEST(a_record_past_the_limit_is_refused)
{
    Pb__InputFile *file = put_file("a.zst", encoded(&codec_zstd, random_text(1, "x", 3 * MIB)));
    check_unreadable(file, SETTINGS("mapreduce.map.memory.mb=16"), "longer than 2 MB");
    check_unreadable(file, SETTINGS("mapreduce.map.memory.mb=16", DELIMITER ";"), "longer than");
}
END_TEST

/* A block of level 1 holds 100,000 bytes, which pack to little when they repeat. */
static struct slice bzip2_blocks(struct slice *text)
{
    struct buf lines = { 0 };
    for (int i = 0; i < 330; i++)
        buf_printf(&lines, "%d %s\n\n", i / 50, random_text(0, "abcdefg", 40).data);
    struct slice part = keep(&lines);
    *text = SLICE_EMPTY;
    for (int i = 0; i < 15; i++)
        *text = join(*text, part);
    put_file("raw", *text);
    shell("(bzip2 </dev/null; bzip2 -1 <raw; printf 'a\\nb' | bzip2; echo c | bzip2) >packed");
    *text = join(*text, slice_of("a\nbc\n"));
    return get_file("packed");
}

START_TEST(bzip2_is_cut_at_blocks)
{
    struct slice text, packed = bzip2_blocks(&text), lines = records_of(text, weft_ends);
    struct slice paragraphs = records_of(text, (const char *const[]){ "\n\n", NULL });
    Pb__InputFile *file = put_file("a.bz2", packed);
    for (uint64_t size = 1; size <= packed.size; size += 1 + size / 2) {
        check_cut(file, size, SETTINGS(WEFT_RULES), lines);
        check_cut(file, size, SETTINGS(DELIMITER "\n\n"), paragraphs);
    }
}
END_TEST

static struct slice bzip2_streams(void)
{
    static const char *const parts[] = { "one\ntw", "", "o\n", "three\r", "\nfour" };
    struct slice packed = SLICE_EMPTY;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        packed = join(packed, encoded(&codec_bzip2, slice_of(parts[i])));
    return packed;
}

START_TEST(bzip2_streams_are_cut_anywhere)
{
    check_every_cut(put_file("a.bz2", bzip2_streams()), SETTINGS(HADOOP_RULES),
                    slice_of("one|two|three|four|"));
}
END_TEST

START_TEST(damage_to_cut_bzip2_fails_some_range)
{
    struct err err;
    struct slice packed = bzip2_streams(), records;
    const struct settings *settings = SETTINGS(HADOOP_RULES);
    for (size_t at = 0; at < packed.size; at++) {
        char *flipped = arena_copy(&test_arena, packed);
        flipped[at] ^= 0x10;
        Pb__InputFile *file = put_file("a.bz2", (struct slice){ flipped, packed.size });
        if (read_cut(file, 5 + at % 40, settings, &records, &err) == 0)
            ck_assert_str_eq(records.data, "one|two|three|four|");
        else
            ck_assert_int_eq(err.kind, ERR_INVALID);
        if (!slice_starts_with(slice_from(packed, at), "BZh9")) { /* else it is a whole file */
            file = put_file("a.bz2", (struct slice){ packed.data, at });
            ck_assert_refused(read_cut(file, 5 + at % 40, settings, &records, &err), &err, "short");
        }
    }
    Pb__InputFile *plain = put_file("a.bz2", slice_of("this is not compressed\n"));
    ck_assert_refused(read_cut(plain, 5, settings, &records, &err), &err, "no header");
}
END_TEST

/* A block lists the bytes it uses in rows of 16 bits, so a choice of bytes can spell its number. */
START_TEST(a_false_bzip2_block_start_is_passed_over)
{
    struct buf text = { 0 };
    for (int bit = 0; bit < 48; bit++)
        if (0x314159265359 >> (47 - bit) & 1)
            buf_append_byte(&text, (char)('@' + bit));
    struct slice line = keep(&text), packed = encoded(&codec_bzip2, line);
    check_every_cut(put_file("a.bz2", join(packed, packed)), SETTINGS(WEFT_RULES),
                    join(join(line, line), slice_of("|")));
}
END_TEST

START_TEST(weft_refuses_what_is_plainly_not_text)
{
    struct slice text = slice_of("BZh is text\n"), packed = encoded(&codec_gzip, text);
    const struct settings *weft = SETTINGS(WEFT_RULES);
    check_unreadable(put_file("a", packed), weft, "add .gz");
    check_unreadable(put_file("a", encoded(&codec_bzip2, text)), weft, "add .bz2");
    check_unreadable(put_file("a", encoded(&codec_zstd, text)), weft, "add .zst");
    check_unreadable(put_file("a.gz", encoded(&codec_gzip, packed)), weft, "once decompressed");
    check_unreadable(put_file("a.gz", SLICE_EMPTY), weft, "cut short");
    check_every_cut(put_file("a", text), weft, slice_of("BZh is text|"));
    Pb__InputFile *utf16 = put_file("a", slice_of("\xFF\xFEx\n"));
    check_unreadable(utf16, weft, "UTF-16");
    check_every_cut(utf16, SETTINGS(HADOOP_RULES), slice_of("\xFF\xFEx|"));
}
END_TEST

START_TEST(a_key_ends_at_the_whole_separator)
{
    check_every_cut(put_file("a", slice_of("a:b::c::d\n::e\nf\n")),
                    SETTINGS(INPUT_FORMAT "key-value", "key.value.separator.in.input.line=::"),
                    slice_of("a:b=c::d|=e|f=|"));
}
END_TEST

START_TEST(fixed_length_records)
{
    const struct settings *settings =
        SETTINGS(INPUT_FORMAT "fixed-length", "fixedlengthinputformat.record.length=3");
    struct slice bytes = BYTES_OF("ab\n\0\1\2xyz"),
                 expected = slice_of("61 62 0a|00 01 02|78 79 7a|");
    check_every_cut(put_file("a", bytes), settings, expected);
    check_cut(put_file("a.bz2", encoded(&codec_bzip2, bytes)), UINT64_MAX, settings, expected);
    check_unreadable(put_file("a", slice_of("abcd")), settings,
                     "1 bytes into the record at byte 3");
    check_unreadable(put_file("a", bytes), SETTINGS(INPUT_FORMAT "fixed-length"), "needs -D");
}
END_TEST

START_TEST(xml_records)
{
    const struct settings *settings = XML("<r>", "</r>");
    struct slice text = slice_of("</r><<r>a<</r> <r><r>b</r></r><r></r>.");
    struct slice expected = slice_of("<r>a<</r>=|<r><r>b</r>=|<r></r>=|");
    check_every_cut(put_file("a", text), settings, expected);
    check_cut(put_file("a.gz", encoded(&codec_gzip, text)), UINT64_MAX, settings, expected);
    check_unreadable(put_file("a", slice_of("<r>a</r><r>b")), settings, "no </r> follows");
    ck_assert_int_eq(input_format_xml.cutting("a", settings), CUT_ANYWHERE);
    ck_assert_int_eq(input_format_xml.cutting("a", XML("<r>", ">")), CUT_NOWHERE);
    ck_assert_int_eq(input_format_xml.cutting("a", XML("%", "%")), CUT_NOWHERE);
}
END_TEST

START_TEST(xml_begin_marks_deep_inside_long_records_start_nothing)
{
    struct slice element = join(join(slice_of("("), random_text(1, "abc(", 30000)), slice_of(")"));
    struct slice record = join(element, slice_of("=|"));
    Pb__InputFile *file = put_file("a", join(element, join(element, element)));
    for (uint64_t size = 1000; size < file->size; size *= 3)
        check_cut(file, size, XML("(", ")"), join(record, join(record, record)));
}
END_TEST

SUITE("text_input", lines_under_both_rules, a_line_at_a_border_belongs_to_the_earlier_range,
      lines_are_found_in_a_buffer_that_fills_bit_by_bit, delimiters_that_overlap_themselves,
      records_straddle_reads_and_codecs, a_record_past_the_limit_is_refused, bzip2_is_cut_at_blocks,
      bzip2_streams_are_cut_anywhere, damage_to_cut_bzip2_fails_some_range,
      a_false_bzip2_block_start_is_passed_over, weft_refuses_what_is_plainly_not_text,
      a_key_ends_at_the_whole_separator, fixed_length_records, xml_records,
      xml_begin_marks_deep_inside_long_records_start_nothing)
