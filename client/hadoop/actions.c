#include "client/hadoop/actions.h"

#include "base/text.h"
#include "client/hadoop/generic_options.h"

static void print_help(FILE *out, const struct action_command *command)
{
    (void)fprintf(out, "Usage: %s [--master HOST:PORT] [--conf FILE] ACTION\n\n", command->name);
    for (const struct action *action = command->actions; action->name; action++)
        (void)fprintf(out, "  %s %s\n      %s\n", action->name, action->usage, action->summary);
    (void)fprintf(out, "\nExample:\n  %s %s\n", command->name, command->example);
}

static int run_action(const struct action_command *command, struct session *session, char **words,
                      struct err *err)
{
    const char *name = *words++;
    if (!name || strcmp(name, "-help") == 0 || strcmp(name, "--help") == 0 ||
        strcmp(name, "-h") == 0) {
        print_help(name ? stdout : stderr, command);
        return !name;
    }
    size_t count = 0;
    while (words[count])
        count++;
    for (const struct action *action = command->actions; action->name; action++) {
        if (strcmp(name, action->name) != 0)
            continue;
        if (count < action->least_operands || count > action->most_operands)
            return err_set(err, ERR_INVALID, "usage: %s %s %s", command->name, name, action->usage);
        return action->run(session, words, err);
    }
    return err_set(err, ERR_INVALID,
                   "this is weft, which has no '%s'; `%s -help` lists what it has", name,
                   command->name);
}

int actions_run(const struct action_command *command, char **arguments, struct err *err)
{
    struct session session = { 0 };
    char **rest = generic_options_apply(&session, command->name, arguments, err);
    int status = rest ? run_action(command, &session, rest, err) : -1;
    session_free(&session);
    return status;
}

const char *actions_field(struct session *session, const char *text)
{
    struct buf safe = { 0 };
    text_append_printable(&safe, slice_of(text));
    char *field = arena_copy(&session->arena, buf_slice(&safe));
    for (char *tab = field; (tab = strchr(tab, '\t'));)
        *tab = ' ';
    buf_free(&safe);
    return field;
}
