#include "client/options.h"

#include <stdio.h>

#include "base/text.h"
#include "client/report.h"

static const struct option *option_at(const struct command_line *line, size_t index)
{
    for (size_t list = 0; list < COUNT_OF(line->options); list++)
        for (const struct option *option = line->options[list]; option && option->name; option++)
            if (index-- == 0)
                return option;
    return NULL;
}

static void print_help(const struct command_line *line)
{
    printf("Usage: %s %s\n\n%s\n\n", line->name, line->usage, line->about);
    const struct option *option;
    for (size_t i = 0; (option = option_at(line, i)); i++) {
        if (!option->help)
            continue;
        int width = option->letter ? printf("  -%c, ", option->letter) : printf("  ");
        width += printf("%s %s", option->name, option->argument ? option->argument : "");
        printf("%*s%s\n%s", width < 26 ? 26 - width : 2, "", option->help,
               option_at(line, i + 1) ? "" : "\n");
    }
    printf("Example:\n  %s\n", line->example);
}

/* Sets `*value` if it is joined on, as in --slots=4 and -Dname=value. */
static const struct option *find_option(const struct command_line *line, const char *typed,
                                        const char **value)
{
    const struct option *option, *joined = NULL;
    for (size_t i = 0; (option = option_at(line, i)); i++) {
        size_t size = strlen(option->name);
        if (strcmp(typed, option->name) == 0)
            return option;
        if (option->argument && text_starts_with(typed, option->name) &&
            (size == 2 || typed[size] == '='))
            joined = option;
    }
    if (joined)
        *value = typed + strlen(joined->name) + (strlen(joined->name) > 2);
    if (!joined && line->as_hadoop && text_starts_with(typed, "--") && typed[2] != '-')
        return find_option(line, typed + 1, value);
    return joined;
}

static bool asks_for_help(const struct command_line *line, const char *typed)
{
    return strcmp(typed, "--help") == 0 || strcmp(typed, "-h") == 0 ||
           (line->as_hadoop && (strcmp(typed, "-help") == 0 || strcmp(typed, "-info") == 0));
}

/* What a word processor makes of an option's hyphen. */
static bool starts_with_long_dash(const char *typed)
{
    return text_starts_with(typed, "\u2013") || text_starts_with(typed, "\u2014");
}

/* `last` is the option before it, or NULL. */
static int refuse_operand(const struct command_line *line, const struct option *last,
                          const char *typed, struct err *err)
{
    const char *hint = "--help lists the options";
    if (starts_with_long_dash(typed))
        hint = "it starts with a typographic dash; type a plain -";
    else if (last && last->argument && strchr(last->argument, ','))
        hint = "put commas, and no spaces, between the items of a list";
    else if (last && last->argument)
        hint = "put quotes around a value that has spaces";
    return err_set(err, ERR_INVALID, "unexpected argument '%s' after %s; %s", typed,
                   last ? last->name : line->name, hint);
}

static int refuse_option(const struct command_line *line, const char *typed, struct err *err)
{
    const struct option *option;
    for (size_t i = 0; (option = option_at(line, i)); i++)
        if (strlen(option->name) > 2 && text_is_near(typed, option->name))
            return err_set(err, ERR_INVALID, "unknown option %s; did you mean %s?", typed,
                           option->name);
    return err_set(err, ERR_INVALID, "unknown option %s; `%s --help` lists them", typed,
                   line->name);
}

static int store_value(const struct option *option, const char *value, struct err *err)
{
    int64_t count;
    if (!value)
        return err_set(err, ERR_INVALID, "%s needs %s after it", option->name, option->argument);
    if (option->in_order) {
        vec_push(option->in_order, option->name);
        vec_push(option->in_order, value);
        return 0;
    }
    if (option->list)
        vec_push(option->list, value);
    else if (option->text)
        *option->text = value;
    else if (text_to_integer(value, &count) && count >= 1 && count <= INT32_MAX)
        *option->count = (uint32_t)count;
    else
        return err_set(err, ERR_INVALID, "%s is '%s' but must be a whole number from 1 up",
                       option->name, value);
    return 0;
}

/* Takes the value of an option, from `*arguments` unless it was joined on. */
static int take_value(const struct command_line *line, const struct option *option,
                      const char *value, char ***arguments, struct err *err)
{
    const char *next = **arguments, *joined = NULL;
    if (!value && next && !(line->as_hadoop && find_option(line, next, &joined) && !joined))
        value = *(*arguments)++;
    if (value && line->as_hadoop && option->text && *option->text) {
        report_note("%s is given twice; as in Hadoop, the first holds", option->name);
        return 0;
    }
    return store_value(option, value, err);
}

static int take_option(const struct command_line *line, const struct option *option,
                       const char *value, char ***arguments, struct err *err)
{
    if (!option->flag)
        return take_value(line, option, option->argument ? value : "", arguments, err);
    *option->flag = true;
    return 0;
}

static const struct option *find_letter(const struct command_line *line, char letter)
{
    const struct option *option;
    for (size_t i = 0; (option = option_at(line, i)) && option->letter != letter; i++)
        ;
    return option;
}

/* The first letter that needs a value takes the rest of the word, if there is any. */
static int take_letters(const struct command_line *line, const char *typed, char ***arguments,
                        struct err *err)
{
    for (const char *letter = typed + 1; *letter; letter++) {
        const struct option *option = find_letter(line, *letter);
        if (!option)
            return refuse_option(line, typed, err);
        if (take_option(line, option, letter[1] ? letter + 1 : NULL, arguments, err) < 0)
            return -1;
        if (option->argument)
            break;
    }
    return 0;
}

const char *options_first_operand(const struct command_line *line, char **arguments)
{
    while (*arguments && (*arguments)[0] == '-' && (*arguments)[1]) {
        const char *typed = *arguments++, *value = NULL;
        if (strcmp(typed, "--") == 0)
            break;
        const struct option *option = find_option(line, typed, &value);
        if (!option || (option->argument && !value && !*arguments++))
            return NULL;
    }
    return *arguments;
}

int options_parse(const struct command_line *line, char **arguments, text_list *operands,
                  struct err *err)
{
    const struct option *option = NULL;
    for (bool options_ended = false; *arguments;) {
        const char *typed = *arguments++, *value = NULL;
        if (options_ended || typed[0] != '-' || !typed[1]) {
            bool is_more = option && option->takes_more && !starts_with_long_dash(typed);
            if (line->as_hadoop && !is_more)
                return refuse_operand(line, option, typed, err);
            vec_push(is_more ? option->list : operands, typed);
        } else if (strcmp(typed, "--") == 0) {
            options_ended = true;
        } else if (asks_for_help(line, typed)) {
            print_help(line);
            exit(0);
        } else if (!(option = find_option(line, typed, &value))) {
            if (take_letters(line, typed, &arguments, err) < 0)
                return -1;
        } else if (take_option(line, option, value, &arguments, err) < 0) {
            return -1;
        }
    }
    if (operands->count > line->most_operands)
        return err_set(err, ERR_INVALID, "unexpected argument '%s'; usage: %s %s",
                       operands->items[line->most_operands], line->name, line->usage);
    if (operands->count < line->least_operands)
        return err_set(err, ERR_INVALID, "an argument is missing; usage: %s %s", line->name,
                       line->usage);
    return 0;
}
