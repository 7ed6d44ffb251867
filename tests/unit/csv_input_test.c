/* However CSV is cut into ranges, each row is read once, or the file is refused. */
#include "base/text.h"
#include "tests/unit/file_support.h"

#define CSV SETTINGS(INPUT_FORMAT "csv")
#define CSV_WITH_LIMIT(bytes) SETTINGS(INPUT_FORMAT "csv", "weft.csv.field.limit=" #bytes)
#define LONGEST_TEXT 5

static void append_field(uint64_t *random, const char *alphabet, struct buf *row)
{
    bool quoted = test_random(random, 2);
    struct slice text = random_text(test_random(random, 1000), quoted ? alphabet : "ab",
                                    test_random(random, LONGEST_TEXT + 1));
    buf_printf(row, "%s", quoted ? "\"" : "");
    for (size_t i = 0; i < text.size; i++)
        buf_printf(row, "%c%s", text.data[i], text.data[i] == '"' ? "\"" : "");
    buf_printf(row, "%s", quoted ? "\"" : "");
}

/* Without letters, a quote seldom tells on which side of it the field is. */
static struct slice random_csv(uint64_t seed, size_t rows, struct slice *expected)
{
    struct buf file = { 0 }, records = { 0 }, row = { 0 };
    uint64_t random = seed;
    buf_printf(&file, "%s", seed % 3 ? "" : UTF8_BOM);
    for (size_t i = 0; i < rows; i++) {
        row.size = 0;
        append_field(&random, seed % 2 ? "a,\"\r\n" : ",\"\n", &row);
        buf_append_byte(&row, ',');
        append_field(&random, ",\n", &row);
        buf_append(&file, buf_slice(&row));
        if (i + 1 < rows || seed % 5)
            buf_printf(&file, "%s", test_random(&random, 4) ? "\n" : "\r\n");
        buf_append(&records, buf_slice(&row));
        buf_append_byte(&records, '|');
    }
    buf_free(&row);
    *expected = keep(&records);
    return keep(&file);
}

START_TEST(quoted_line_breaks_at_every_cut)
{
    for (uint64_t seed = 0; seed < 40; seed++) {
        struct slice expected;
        Pb__InputFile *file = put_file("a", random_csv(seed, seed / 4, &expected));
        check_every_cut(file, CSV, expected);
        check_every_cut(file, CSV_WITH_LIMIT(12), expected);
    }
}
END_TEST

START_TEST(rows_straddle_reads_and_codecs)
{
    struct slice expected, text = random_csv(1, 40000, &expected);
    for (uint64_t size = 3001; size < 2 * text.size; size *= 5)
        check_cut(put_file("a", text), size, CSV, expected);
    check_cut(put_file("a.gz", encoded(&codec_gzip, text)), UINT64_MAX, CSV, expected);
    ck_assert_int_eq(input_format_csv.cutting("a.bz2", CSV), CUT_NOWHERE);
}
END_TEST

START_TEST(any_bytes_give_the_same_rows_or_the_same_error_at_every_cut)
{
    size_t refused = 0;
    for (uint64_t seed = 0; seed < 150; seed++) {
        struct slice whole, cut, text = random_csv(seed, 4, &whole);
        uint64_t random = seed;
        ((char *)text.data)[test_random(&random, text.size)] = "\"a\n"[seed % 3];
        Pb__InputFile *file = put_file("a", text);
        const struct settings *settings = seed % 4 ? CSV : CSV_WITH_LIMIT(9);
        struct err whole_err, err;
        if (read_cut(file, UINT64_MAX, settings, &whole, &whole_err) == 0) {
            check_every_cut(file, settings, whole);
            continue;
        }
        refused++;
        for (uint64_t size = 1; size < file->size; size++)
            ck_assert_refused(read_cut(file, size, settings, &cut, &err), &err, whole_err.text);
    }
    ck_assert(refused > 30 && refused < 140);
}
END_TEST

START_TEST(bad_quoting_is_named)
{
    check_unreadable(put_file("a", slice_of("a,b\n5\" pipe,c\n")), CSV, "byte 5: a quote stands");
    check_unreadable(put_file("a", slice_of("a,\"b\"c\n")), CSV, "byte 2: the field goes on");
    check_unreadable(put_file("a", slice_of("a,\"b\"\rc\n")), CSV, "byte 2: the field goes on");
    check_unreadable(put_file("a", slice_of("a,\"b\nc,d\n")), CSV, "byte 2: a quote is never");
    check_unreadable(put_file("a", slice_of("\"abcde\"\n")), CSV_WITH_LIMIT(4), "field.limit");
}
END_TEST

/* The stray quotes would be seen by a reader that went back to the start, or on to the end. */
START_TEST(a_range_looks_no_further_than_the_field_limit)
{
    struct slice stray = slice_of("a\"b\n"), rows = slice_of("a,\"\"\n");
    for (int i = 0; i < 6; i++)
        rows = join(rows, rows);
    Pb__FileRange range = PB__FILE_RANGE__INIT;
    range.file = put_file("a", join(stray, join(rows, stray)));
    range.start = 100;
    range.length = 10;
    struct buf out = { 0 };
    struct err err;
    ck_assert_ok(read_range(&range, CSV_WITH_LIMIT(50), &out, &err), &err);
    ck_assert_same(keep(&out), slice_of("a,\"\"|a,\"\"|"));
}
END_TEST

SUITE("csv_input", quoted_line_breaks_at_every_cut, rows_straddle_reads_and_codecs,
      any_bytes_give_the_same_rows_or_the_same_error_at_every_cut, bad_quoting_is_named,
      a_range_looks_no_further_than_the_field_limit)
