/* CSV, the other formats of text, and the rows and numbers of the table jobs. */
#include "base/message.h"
#include "base/text.h"
#include "format/step_lines.h"
#include "job/context.h"
#include "tests/fuzz/records.h"
#include "worker/jobs/table.h"

/* Repeating a text makes a file that is longer than a reader's first read. */
static struct slice repeated(struct slice text, size_t times)
{
    struct buf out = { 0 };
    while (times-- && out.size < 20 * KIB)
        buf_append(&out, text);
    return fuzz_keep(&out);
}

/* Neither the borders of ranges nor those of reads may change what a file means. */
static void check_any_cut(struct slice input)
{
    static const size_t repeats[] = { 1, 1, 1, 1, 1, 2, 40, 400 };
    size_t times = DRAW_FROM(&input, repeats);
    const struct codec *codec = draw_below(&input, 64) == 1 ? &codec_bzip2 : &codec_lz4;
    struct cuts cuts = draw_cuts(&input);
    struct slice text = repeated(input, times);
    Pb__InputFile *file = input_file_of("text", text);
    struct slice records = read_whole(file);
    REQUIRE(same_outcome(read_cut(file, cuts), records));
    if (input_format_find(&fuzz_settings, &(struct err){ 0 }) == &input_format_nline)
        return;
    file = input_file_of(arena_printf(&fuzz_arena, "text%s", codec->suffix),
                         encode_in_pieces(codec, text, cuts));
    REQUIRE(same_outcome(read_cut(file, cuts), records));
}

static void run_csv(struct slice input)
{
    static const char *const separators[] = { ",", ";", "\t" }, *const limits[] = { "1m", "20" };
    fuzz_set(SETTING_INPUT_FORMAT, "csv");
    fuzz_set(SETTING_CSV_SEPARATOR, DRAW_FROM(&input, separators));
    fuzz_set(SETTING_CSV_FIELD_LIMIT, DRAW_FROM(&input, limits));
    check_any_cut(input);
}

static void seed_csv(void)
{
    SEED("0000" SOME_CUTS, "a,b\r\n\"x\ny\",\"say \"\"hi\"\"\"\r\n,\n\"\",last");
    SEED("1170" SOME_CUTS, UTF8_BOM "\"a\";\"\n\"\n\";\n\";2\n");
}

static void run_text(struct slice input)
{
    static const char *const formats[] = { "text", "key-value", "n-line", "fixed-length", "xml" };
    fuzz_set(SETTING_INPUT_FORMAT, DRAW_FROM(&input, formats));
    fuzz_set(SETTING_RULES, draw_below(&input, 2) ? "hadoop" : "weft");
    settings_put(&fuzz_settings, SETTING_RECORD_LENGTH, "%u", 1 + draw_below(&input, 9));
    const char *first = draw_text(&input), *second = draw_text(&input);
    fuzz_set(SETTING_XML_BEGIN, first);
    fuzz_set(SETTING_XML_END, second);
    if (*first)
        fuzz_set(SETTING_RECORD_DELIMITER, first);
    if (*second)
        fuzz_set(SETTING_KEY_VALUE_SEPARATOR, second);
    check_any_cut(input);
}

static void seed_text(void)
{
    SEED("010", "", "", "01" SOME_CUTS UTF8_BOM "one\r\ntwo\rthree\n\nfour");
    SEED("000", "\n\n", "", "01" SOME_CUTS "one\n\n\ntwo\nthree\n\n\n\nfour\n");
    SEED("100", "", "=", "70" SOME_CUTS "a=1\nb\n=c=d\n");
    SEED("200", "", "", "00" SOME_CUTS "a\nb\r\n\nthe last line");
    SEED("303", "", "", "60" SOME_CUTS "aaaabbbbcccc");
    SEED("400", "<p>", "</p>", "70" SOME_CUTS "<all><p>one</p> <p><p>two</p></p></all>");
}

static struct table table;
static struct table_columns columns;

static bool take_row(struct weft_task *task, const struct weft_record *record)
{
    if (!table_read_row(task, &table, record))
        return true;
    struct weft_buffer scratch = { 0 };
    REQUIRE(table_key(&table, &columns, &scratch).data);
    weft_buffer_free(&scratch);
    struct table_number number;
    return table_read_number(task, &table, record, columns.at[0], &number);
}

static void run_table(struct slice input)
{
    static char *const flags[] = { "--header", "--no-header", "--ragged", "--quotes",
                                   "--no-quotes" };
    Pb__JobSpec spec = PB__JOB_SPEC__INIT;
    spec.operands = 1;
    for (size_t i = 0; i < 2; i++)
        add_option(&spec, DRAW_FROM(&input, flags), "");
    add_option(&spec, "--separator", draw_text(&input));
    const char *list = draw_text(&input);
    message_append(&fuzz_arena, &spec, inputs, input_file_of("a.csv", slice_of(draw_text(&input))));
    message_append(&fuzz_arena, &spec, inputs, input_file_of("b.csv", input));
    struct weft_task task = { .spec = &spec,
                              .settings = &fuzz_settings,
                              .defaults = &fuzz_settings };
    columns.count = 0;
    if (table_open(&task, &table, 0, 1) && table_find_columns(&task, &table, "-k", list, &columns))
        weft_read_input(&task, 0, take_row);
    if (err_is_set(&task.err))
        REQUIRE_KIND(&task.err, ERR_INVALID);
    job_context_free(&task);
}

static void seed_table(void)
{
    SEED("03", ",", "n, a \"b\"", "\"a \"\"b\"\"\",n\nx,1.5\n\n\"y,z\",12345678\n",
         "n,\"a \"\"b\"\"\"\n-3,w\n");
    SEED("12", "tab", "2,4", "a\t1\nb\t2\tc\n", "d\n");
}

static bool parse_number(struct slice text, struct table_number *number)
{
    return !table_number_parse(bytes_of_slice(fuzz_copy(text)), number) && number->present;
}

static void check_printing(const struct table_number *number)
{
    struct weft_buffer text = { 0 };
    struct table_number again;
    table_number_print(number, &text);
    REQUIRE(parse_number(slice_of_bytes(weft_contents(&text)), &again));
    REQUIRE(memcmp(number, &again, sizeof again) == 0);
    weft_buffer_free(&text);
}

static struct slice key_of(const struct table_number *number)
{
    struct weft_buffer key = { 0 };
    table_number_add_to_key(number, WEFT_ASCENDING, &key);
    struct slice kept = fuzz_copy(slice_of_bytes(weft_contents(&key)));
    weft_buffer_free(&key);
    return kept;
}

static void run_numbers(struct slice input)
{
    uint64_t divisor = 1 + draw_place(&input, UINT16_MAX);
    const char *texts[] = { draw_text(&input), draw_text(&input) };
    struct table_number a, b, quick;
    bool is_number = parse_number(slice_of(texts[0]), &a);
    const char *padded = arena_printf(&fuzz_arena, "12345678%s", texts[0]) + 8;
    if (table_number_parse_short(weft_text(padded), &quick))
        REQUIRE(is_number && memcmp(&a, &quick, sizeof a) == 0);
    if (!is_number || !parse_number(slice_of(texts[1]), &b))
        return;
    check_printing(&a);
    int order = table_number_compare(&a, &b);
    double x = strtod(texts[0], NULL), y = strtod(texts[1], NULL);
    REQUIRE(x == y || order == (x < y ? -1 : 1));
    REQUIRE(sign_of(slice_compare(key_of(&a), key_of(&b))) == order);
    struct table_number sum = a, other_way = b;
    table_number_add(&sum, &b);
    table_number_add(&other_way, &a);
    REQUIRE(memcmp(&sum, &other_way, sizeof sum) == 0);
    struct table_number share = table_number_divide(&sum, divisor);
    if (table_number_fits(&share))
        check_printing(&share);
}

static void seed_numbers(void)
{
    SEED("02", "-0.50", "12e-3");
    SEED("00", "1234567", " 9223372036854775807.999 ");
}

/* What a step writes for the next is one line, and gives every byte back. */
static void run_step_line(struct slice input)
{
    struct buf escaped = { 0 };
    step_lines_escape(input, &escaped);
    struct input_record lines[] = { { .value = fuzz_keep(&escaped) },
                                    { .value = fuzz_copy(input) } };
    struct slice line = lines[0].value;
    REQUIRE(!memchr(line.data, '\n', line.size) && !memchr(line.data, '\r', line.size));
    REQUIRE(step_lines_need_escapes(input) || slice_equal(line, input));
    step_lines_unescape(lines, COUNT_OF(lines));
    REQUIRE(slice_equal(lines[0].value, input) && lines[1].value.size <= input.size);
}

static void seed_step_line(void)
{
    SEED("", "a\r\nb\x10J\x10");
}

FUZZ_TARGET("csv", "\"\" \r\n \",\" \"\n " UTF8_BOM " e-26 9223372036854775808",
            { run_csv, seed_csv }, { run_text, seed_text }, { run_table, seed_table },
            { run_numbers, seed_numbers }, { run_step_line, seed_step_line })
