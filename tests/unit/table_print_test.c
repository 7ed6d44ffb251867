#include "base/file.h"
#include "client/report.h"
#include "client/terminal.h"
#include "tests/unit/support.h"

START_TEST(columns_line_up_on_a_terminal)
{
    struct arena arena = { 0 };
    const char *path = test_path(&arena, "table");
    ck_assert_ptr_nonnull(freopen(path, "w", stdout));
    static const char *const names[] = { "plain", "日本語", "cafe\u0301", "😀", "a\tb", "\xff" };
    struct table table = { .columns = 2 };
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        table_add(&table, "%s", names[i]);
        table_add(&table, "|");
    }
    table_print(&table);
    ck_assert_int_eq(fflush(stdout), 0);

    struct buf printed = { 0 };
    struct err err;
    ck_assert_ok(file_read(path, KIB, &printed, &err), &err);
    ck_assert_str_eq(buf_text(&printed), "plain   |\n"
                                         "日本語  |\n"
                                         "cafe\u0301    |\n"
                                         "😀      |\n"
                                         "a b     |\n"
                                         "\\xff    |\n");
    buf_free(&printed);
    arena_free(&arena);
}

START_TEST(text_is_cut_between_characters)
{
    ck_assert_uint_eq(text_fitting("abcdef", 4), 4);
    ck_assert_uint_eq(text_fitting("a日本", 4), strlen("a日"));
    ck_assert_uint_eq(text_fitting("e\u0301x", 1), strlen("e\u0301"));
    ck_assert_uint_eq(text_fitting("日", 0), 0);
}

SUITE("table_print", columns_line_up_on_a_terminal, text_is_cut_between_characters)
