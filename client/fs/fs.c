/* weft fs: finds the subcommand, and parses its arguments as Hadoop does. */
#include <errno.h>

#include "base/text.h"
#include "client/commands.h"
#include "client/fs/shell.h"
#include "client/hadoop/generic_options.h"
#include "client/report.h"

static const struct fs_command *const lists[] = {
    fs_listing_commands,  fs_size_commands, fs_find_commands,       fs_content_commands,
    fs_transfer_commands, fs_edit_commands, fs_permission_commands,
};

static const char *const absent[] = { "concat",  "createSnapshot", "deleteSnapshot",
                                      "getfacl", "getfattr",       "renameSnapshot",
                                      "setfacl", "setfattr",       "truncate" };

static const struct fs_command *command_at(size_t index)
{
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (const struct fs_command *command = lists[i]; command->name; command++)
            if (index-- == 0)
                return command;
    return NULL;
}

static const struct fs_command *find_command(const char *name)
{
    const struct fs_command *command;
    for (size_t i = 0; (command = command_at(i)) && strcmp(command->name, name) != 0; i++)
        ;
    return command;
}

static void print_overview(FILE *out)
{
    (void)fprintf(out, "Usage: weft fs [OPTIONS] -COMMAND [ARGUMENTS]\n\n"
                       "`hadoop fs` for local paths, hdfs:///PATH and s3://BUCKET/KEY.\n\n");
    const struct fs_command *command;
    for (size_t i = 0; (command = command_at(i)); i++)
        (void)fprintf(out, "  -%s %s\n", command->name, command->usage);
    (void)fprintf(out,
                  "  -help [COMMAND...]\n  -usage [COMMAND...]\n\n"
                  "Options, before the command:\n"
                  "  -D NAME=VALUE   a setting; weft.hdfs.root says where hdfs:/// is\n"
                  "  -fs URI         where paths without a scheme are; default: they are local\n"
                  "  -conf FILE      settings in Hadoop's XML\n"
                  "  --conf FILE     a settings file (or WEFT_CONF)\n\n"
                  "Example:\n  weft fs -put book.txt hdfs:///book.txt\n");
}

static void print_help(const struct fs_command *command)
{
    printf("-%s %s :\n  %s\n  Example: weft fs -%s %s\n", command->name, command->usage,
           command->about, command->name, command->example);
}

static int refuse_command(const char *typed)
{
    const char *name = typed + strspn(typed, "-");
    const char *hint = "`weft fs -help` lists the commands.";
    for (size_t i = 0; i < COUNT_OF(absent); i++)
        if (strcmp(name, absent[i]) == 0)
            hint = "That is a feature of HDFS, which weft does not have.";
    struct buf text = { 0 };
    buf_printf(&text, "%s: Unknown command\n", typed);
    const struct fs_command *near = find_command(name), *command;
    for (size_t i = 0; !near && (command = command_at(i)); i++)
        near = text_is_near(name, command->name) ? command : NULL;
    if (near)
        buf_printf(&text, "Did you mean -%s? ", near->name);
    buf_printf(&text, "%s\n", hint);
    report_text(stderr, &text);
    return FS_USAGE_STATUS;
}

static int show_help(char **names, bool in_full)
{
    if (!*names)
        print_overview(stdout);
    for (; *names; names++) {
        const struct fs_command *command = find_command(*names + (**names == '-'));
        if (!command)
            return refuse_command(*names);
        if (in_full)
            print_help(command);
        else
            printf("Usage: hadoop fs [generic options] -%s %s\n", command->name, command->usage);
    }
    return 0;
}

/* Returns the character after `name` among the command's flags, or -1. */
static int find_flag(const char *flags, const char *name)
{
    for (size_t size; *flags; flags += size + strspn(flags + size, "= ")) {
        size = strcspn(flags, "= ");
        if (slice_equal((struct slice){ flags, size }, slice_of(name)))
            return flags[size];
    }
    return -1;
}

/* Flags end at the first operand. A command that takes none leaves all to its operands. */
static bool parse_arguments(struct fs_shell *shell, char **next)
{
    const struct fs_command *command = shell->command;
    while (command->flags && *next && (*next)[0] == '-' && (*next)[1]) {
        const char *typed = *next++;
        if (strcmp(typed, "--") == 0)
            break;
        int after = find_flag(command->flags, typed + 1);
        if (after < 0 && fs_is(shell, "chmod")) { /* a mode such as -w */
            next--;
            break;
        }
        if (after < 0 || (after == '=' && !*next)) {
            fs_misused(shell, after < 0 ? "Illegal option %s" : "%s needs a value", typed);
            return false;
        }
        vec_push(&shell->flags, typed + 1);
        vec_push(&shell->flags, after == '=' ? *next++ : "");
    }
    for (shell->operands = next; *next; next++)
        shell->operand_count++;
    if (shell->operand_count < command->least_operands)
        fs_misused(shell, "Not enough arguments: expected %zu but got %zu", command->least_operands,
                   shell->operand_count);
    else if (shell->operand_count > command->most_operands)
        fs_misused(shell, "Too many arguments: expected %zu but got %zu", command->most_operands,
                   shell->operand_count);
    return shell->status == 0;
}

static int run_command(struct fs_shell *shell, char **arguments)
{
    const char *typed = *arguments++;
    if (!typed) {
        print_overview(stderr);
        return FS_USAGE_STATUS;
    }
    if (strcmp(typed, "-help") == 0 || strcmp(typed, "--help") == 0 || strcmp(typed, "-h") == 0 ||
        strcmp(typed, "-usage") == 0)
        return show_help(arguments, typed[1] != 'u');
    if (*typed != '-' || !(shell->command = find_command(typed + 1)))
        return refuse_command(typed);
    if (*arguments && strcmp(*arguments, "--help") == 0)
        print_help(shell->command);
    else if (parse_arguments(shell, arguments))
        shell->command->run(shell);
    fs_pass_on_signal();
    if (fflush(stdout) != 0 && errno != EPIPE)
        fs_fail(shell, "Unable to write to output stream: %s", strerror(errno));
    return ferror(stdout) ? 1 : shell->status;
}

int command_fs(const struct invocation *invocation, struct err *err)
{
    struct fs_shell shell = { 0 };
    char **rest = generic_options_apply(&shell.session, "weft fs", invocation->arguments, err);
    int status = rest ? run_command(&shell, rest) : -1;
    vec_free(&shell.flags);
    session_free(&shell.session);
    return status;
}
