/* A streaming job's commands: their words, their scripts' first lines, and ${name}. */
#include "base/text.h"
#include "streaming/command.h"
#include "streaming/expand.h"
#include "tests/fuzz/fuzz.h"

static void check_joined_and_split(char *const *words)
{
    struct err err;
    char **again = command_split(command_join(words, &fuzz_arena), &fuzz_arena, &err);
    REQUIRE(again);
    for (; *words; words++, again++)
        REQUIRE(*again && strcmp(*words, *again) == 0);
    REQUIRE(!*again);
}

static void run_command(struct slice input)
{
    struct err err;
    char **words = command_split(draw_text(&input), &fuzz_arena, &err);
    if (!words) {
        REQUIRE_KIND(&err, ERR_INVALID);
        return;
    }
    REQUIRE(*words[0] && words[command_script_index(words)]);
    check_joined_and_split(words);
}

static void seed_command(void)
{
    SEED("", "/usr/bin/python3.11 -u map.py 'it'\\''s' \"a b\"c  ''");
    SEED("", "awk -f sum.awk");
}

static void run_words(struct slice input)
{
    char *words[] = { draw_text(&input), draw_text(&input), draw_text(&input), NULL };
    if (*words[0])
        check_joined_and_split(words);
}

static void seed_words(void)
{
    SEED("", "sh", "it's \"$x\" \\", "");
}

static void run_script(struct slice input)
{
    static const char *const names[] = { "map", "map.py", "map.sh" };
    const char *name = DRAW_FROM(&input, names);
    struct err err;
    struct script script;
    if (script_inspect(fuzz_file("script", input), name, &script, &fuzz_arena, &err) < 0)
        REQUIRE_KIND(&err, ERR_INVALID);
    else if (script.interpreter)
        REQUIRE(*script.interpreter && !strpbrk(script.interpreter, " \t\r\n"));
    else
        REQUIRE(!script.needs_help);
}

static void seed_script(void)
{
    SEED("1", UTF8_BOM "#! /usr/bin/env python3\r\nprint(1)\r\n");
    SEED("2", "cat\n");
}

static const char *find_value(const void *values, const char *name)
{
    return (*name == 'a' || *name == 'b') && !name[1] ? ((char *const *)values)[*name - 'a'] : NULL;
}

static void run_expansion(struct slice input)
{
    const char *text = draw_text(&input);
    char *values[] = { draw_text(&input), draw_text(&input) };
    struct expander expander = { find_value, values, &fuzz_arena };
    const char *expanded = expand_text(&expander, text);
    const char *again = expanded ? expand_text(&expander, expanded) : NULL;
    REQUIRE(!expanded || (again && strcmp(expanded, again) == 0));
}

static void seed_expansion(void)
{
    SEED("", "${a}/${${b}}/${env.UNSET:-none}/${c}", "x${b}", "a");
}

/* What a command or a file said is shown on terminals. */
static void run_printing(struct slice input)
{
    struct buf once = { 0 }, twice = { 0 };
    text_append_printable(&once, input);
    for (size_t i = 0; i < once.size; i++)
        REQUIRE(once.data[i] == '\t' || ((uint8_t)once.data[i] >= ' ' && once.data[i] != 0x7F));
    text_append_printable(&twice, buf_slice(&once));
    REQUIRE(slice_equal(buf_slice(&once), buf_slice(&twice)));
    text_append_lines(&twice, input, "  ");
    REQUIRE(!memchr(buf_slice(&twice).data, '\033', twice.size));
    buf_free(&once);
    buf_free(&twice);
}

static void seed_printing(void)
{
    SEED("", "caf\xC3\xA9 \033[2J \xF0\x9F\x98\x80 \xC2\x9B\r\n\xFF");
}

FUZZ_TARGET("commands", "'\\'' #! /env ${a} ${b} ${env. :- .py -u \r\n " UTF8_BOM,
            { run_command, seed_command }, { run_words, seed_words }, { run_script, seed_script },
            { run_expansion, seed_expansion }, { run_printing, seed_printing })
