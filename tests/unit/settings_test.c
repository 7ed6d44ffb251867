#include "base/task_memory.h"
#include "tests/unit/file_support.h"

START_TEST(old_and_new_names_are_one_setting)
{
    const struct settings *settings =
        SETTINGS("mapreduce.job.reduces=3", "mapred.reduce.tasks= 7 ", "dfs.block.size=2M");
    ck_assert_uint_eq(settings->given.count, 2);
    ck_assert_int_eq(settings_integer(settings, SETTING_REDUCES), 7);
    ck_assert_str_eq(settings_find(settings, "mapred.reduce.tasks"), "7");
    ck_assert_int_eq(settings_integer(settings, SETTING_BLOCK_SIZE), 2 * MIB);
}

START_TEST(text_and_a_jobs_own_settings_are_kept_exactly)
{
    const struct settings *settings = SETTINGS("mapred.textoutputformat.separator= ", "own=a=b ");
    ck_assert_str_eq(settings_text(settings, SETTING_OUTPUT_SEPARATOR), " ");
    ck_assert_str_eq(settings_find(settings, "own"), "a=b ");
    ck_assert_ptr_null(settings_find(settings, "other"));
}

START_TEST(every_default_is_valid_under_its_own_name)
{
    struct settings defaults = { 0 }, given = { 0 };
    struct err err;
    for (enum setting_id id = 0; id < SETTING_COUNT; id++) {
        const char *value = settings_text(&defaults, id);
        if (!value)
            continue;
        ck_assert_ok(settings_set(&given, setting_name(id), value, &err), &err);
        ck_assert_msg(settings_has(&given, id), "%s is another's name", setting_name(id));
    }
    settings_free(&given);
}

START_TEST(bad_values_are_refused)
{
    static const char *const cases[][2] = {
        { "io.sort.mb=0", "io.sort.mb is '0' but must be a whole number from 1 to" },
        { "io.sort.mb=", "whole number" },
        { "io.sort.mb=1.5", "whole number" },
        { "io.sort.mb=99999999999999999999", "whole number" },
        { "io.sort.spill.percent=80", "a number from" },
        { "io.sort.spill.percent=0,8", "a number from" },
        { "io.sort.spill.percent=nan", "a number from" },
        { "mapred.output.compress=yes", "true or false" },
        { "mapred.min.split.size=-1", "bytes" },
        { "mapred.min.split.size=9999999999t", "bytes" },
        { "weft.rules=had", "one of: weft hadoop" },
        { "weft.rulse=weft", "did you mean weft.rules?" },
        { "=value", "name=value" },
    };
    struct settings settings = { 0 };
    struct err err = { 0 };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        ck_assert_refused(settings_assign(&settings, cases[i][0], &err), &err, cases[i][1]);
    ck_assert_uint_eq(settings.given.count, 0);
}

static int load(struct settings *settings, struct slice text, struct err *err)
{
    return settings_load(settings, put_file("weft.conf", text)->path, err);
}

START_TEST(files_are_read_as_editors_save_them)
{
    struct settings settings = { 0 };
    struct err err = { 0 };
    struct slice text = BYTES_OF("\xEF\xBB\xBF"
                                 "a=1\r\n  # b=2\r\n\r\tc = x y \rio.sort.mb = 5");
    ck_assert_ok(load(&settings, text, &err), &err);
    ck_assert_uint_eq(settings.given.count, 3);
    ck_assert_str_eq(settings_find(&settings, "a"), "1");
    ck_assert_str_eq(settings_find(&settings, "c"), "x y");
    ck_assert_int_eq(settings_integer(&settings, SETTING_SORT_MB), 5);

    ck_assert_refused(load(&settings, BYTES_OF("a=1\r\n\r\nb: 2\r\n"), &err), &err, "line 3");
    ck_assert_refused(load(&settings, BYTES_OF("a\0=\0b\0"), &err), &err, "save it as UTF-8");
    settings_free(&settings);
}

START_TEST(memory_follows_the_most_specific_setting)
{
    const struct settings *settings = SETTINGS("mapred.child.java.opts=-Xmx1g -Xms5m -Xmx2G -ea",
                                               "mapreduce.reduce.java.opts=-Xmx307200k");
    ck_assert_uint_eq(task_memory_mb(settings, PB__TASK_KIND__MAP), 2048);
    ck_assert_uint_eq(task_memory_mb(settings, PB__TASK_KIND__REDUCE), 300);
    ck_assert_uint_eq(task_sort_buffer_bytes(settings), 512 * MIB);
    ck_assert_uint_eq(task_memory_mb(SETTINGS("io.sort.mb=1000"), PB__TASK_KIND__MAP), 4000);
}

SUITE("settings", old_and_new_names_are_one_setting, text_and_a_jobs_own_settings_are_kept_exactly,
      every_default_is_valid_under_its_own_name, bad_values_are_refused,
      files_are_read_as_editors_save_them, memory_follows_the_most_specific_setting)
