/* -find */
#include <fnmatch.h>

#include "base/utf8_locale.h"
#include "client/fs/items.h"

struct expression {
    char **words;
    bool has_action;
};

static bool is_test(const char *word)
{
    return strcmp(word, "-name") == 0 || strcmp(word, "-iname") == 0;
}

static bool is_action(const char *word)
{
    return strcmp(word, "-print") == 0 || strcmp(word, "-print0") == 0;
}

static bool check_expression(struct fs_shell *shell, struct expression *expression)
{
    for (char **word = expression->words; *word; word++) {
        expression->has_action |= is_action(*word);
        if (is_test(*word) && word[1]) {
            word++;
        } else if (!is_action(*word) && strcmp(*word, "-a") != 0 && strcmp(*word, "-and") != 0) {
            fs_fail(shell, is_test(*word) ? "%s needs a pattern" : "Unexpected argument: %s",
                    *word);
            return false;
        }
    }
    return true;
}

static void print_path(const struct fs_item *item, char end)
{
    fs_print_name(item->shown);
    putchar(end);
}

static void evaluate(struct fs_shell *shell, const struct fs_item *item, void *context)
{
    (void)shell;
    const struct expression *expression = context;
    for (char **word = expression->words; *word; word++) {
        if (is_action(*word)) {
            print_path(item, text_ends_with(*word, "0") ? '\0' : '\n');
        } else if (is_test(*word)) {
            int flags = (*word)[1] == 'i' ? FNM_CASEFOLD : 0;
            if (fnmatch(*++word, path_name(item->info.path), flags) != 0)
                return;
        }
    }
    if (!expression->has_action)
        print_path(item, '\n');
}

static void search(struct fs_shell *shell, const struct fs_item *top, void *expression)
{
    locale_t before = utf8_locale_enter();
    fs_walk(shell, top, evaluate, expression);
    utf8_locale_leave(before);
}

static void run_find(struct fs_shell *shell)
{
    size_t count = 0;
    while (count < shell->operand_count && *shell->operands[count] != '-')
        count++;
    struct expression expression = { .words = shell->operands + count };
    char **paths = arena_array(&shell->session.arena, char *, count + 1);
    shell->operands = memcpy(paths, shell->operands, count * sizeof *paths);
    shell->operand_count = count;
    if (check_expression(shell, &expression))
        fs_each_operand(shell, 0, FS_ANYWHERE, search, &expression);
}

const struct fs_command fs_find_commands[] = {
    { "find", NULL, 0, SIZE_MAX, run_find, "<path> ... <expression> ...",
      "Prints each path below for which all of the expression holds: -name PATTERN, -iname "
      "PATTERN\n"
      "  (in any letter case), -print, -print0.",
      "hdfs:///logs -name '*.gz'" },
    { 0 },
};
