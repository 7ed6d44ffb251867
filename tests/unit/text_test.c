#include "base/text.h"
#include "tests/unit/file_support.h"

START_TEST(only_printable_utf8_reaches_a_terminal)
{
    static const char *const cases[][2] = {
        { "tab\t é 日 😀", "tab\t é 日 😀" },
        { "\x1b[2J\n\x7f", "\\x1b[2J\\x0a\\x7f" },
        { "\xc2\x9b", "\\xc2\\x9b" },                   /* a control character */
        { "\xe2\x80\xa8", "\\xe2\\x80\\xa8" },          /* a line separator */
        { "\xc0\xaf", "\\xc0\\xaf" },                   /* overlong */
        { "\xed\xa0\x80", "\\xed\\xa0\\x80" },          /* a surrogate */
        { "\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80" }, /* beyond Unicode */
        { "\xe6\x97", "\\xe6\\x97" },                   /* cut short */
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct buf out = { 0 };
        text_append_printable(&out, slice_of(cases[i][0]));
        ck_assert_str_eq(buf_text(&out), cases[i][1]);
        buf_free(&out);
    }
}

START_TEST(lines_are_indented)
{
    struct buf out = { 0 };
    text_append_lines(&out, BYTES_OF("a\0\n\nb"), "> ");
    ck_assert_str_eq(buf_text(&out), "> a\\x00\n> \n> b");
    buf_free(&out);
}

START_TEST(integers_are_whole)
{
    int64_t value;
    ck_assert(text_to_integer("-9223372036854775808", &value) && value == INT64_MIN);
    ck_assert(text_to_integer("010", &value) && value == 10);
    static const char *const refused[] = { "", "-", "1x", "0x10", "1e3", "9223372036854775808" };
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        ck_assert_msg(!text_to_integer(refused[i], &value), "%s is taken", refused[i]);
}

START_TEST(slips_are_near_and_other_words_are_not)
{
    ck_assert(text_is_near("rnu", "run") && text_is_near("RUN", "run"));
    ck_assert(text_is_near("setings", "settings") && text_is_near("sitings", "settings"));
    ck_assert(!text_is_near("job", "run") && !text_is_near("", "run"));
    ck_assert(!text_is_near("strings2", "settings"));
}

SUITE("text", only_printable_utf8_reaches_a_terminal, lines_are_indented, integers_are_whole,
      slips_are_near_and_other_words_are_not)
