#include "streaming/expand.h"
#include "tests/unit/support.h"

static const char *find_value(const void *value_of_a, const char *name)
{
    static const char *const values[][2] = { { "b", "a" }, { "dollar", "$" }, { "open", "${b" } };
    for (size_t i = 0; i < COUNT_OF(values); i++)
        if (strcmp(name, values[i][0]) == 0)
            return values[i][1];
    return strcmp(name, "a") == 0 ? value_of_a : NULL;
}

static const char *expand(const char *text, const char *value_of_a, struct arena *arena)
{
    return expand_text(&(struct expander){ find_value, value_of_a, arena }, text);
}

static const char *repeated(const char *text, size_t times, struct arena *arena)
{
    char *all = arena_alloc(arena, times * strlen(text) + 1);
    for (char *end = all; times; times--)
        end = stpcpy(end, text);
    return all;
}

START_TEST(inner_names_go_first_until_one_has_no_value)
{
    static const char *const cases[][2] = {
        { "${a}/${${b}}", "xa/xa" },
        { "${dollar}{b} ${open}}", "a a" },
        { "${} ${ b} $b} {b} ${b", "${} ${ b} $b} {b} ${b" },
        { "${b}${none}${b}", "a${none}${b}" },
        { "${env.WEFT_UNSET:-${b}}", "a" },
    };
    struct arena arena = { 0 };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        ck_assert_str_eq(expand(cases[i][0], "x${b}", &arena), cases[i][1]);
    arena_free(&arena);
}

START_TEST(expansion_stops_at_its_limits)
{
    struct arena arena = { 0 };
    ck_assert_uint_eq(strlen(expand(repeated("${b}", 1000, &arena), "", &arena)), 1000);
    ck_assert(!expand(repeated("${b}", 1001, &arena), "", &arena));
    const char *megabyte = repeated("x", MIB, &arena);
    ck_assert(expand(repeated("${a}", 15, &arena), megabyte, &arena));
    ck_assert(!expand(repeated("${a}", 17, &arena), megabyte, &arena));
    /* Searching from the start for each replacement would look at these 2,500 million times. */
    const char *looping = arena_printf(&arena, "%s${a}", repeated("${ ", 5000, &arena));
    ck_assert(!expand("${a}", looping, &arena));
    arena_free(&arena);
}

SUITE("expand", inner_names_go_first_until_one_has_no_value, expansion_stops_at_its_limits)
