/* What the subcommands of `weft fs` share. As in Hadoop, a subcommand reports each path that fails
 * and goes on to the next; the exit status is then 1. */
#pragma once

#include "client/session.h"
#include "storage/file_ops.h"

#define FS_USAGE_STATUS 255

struct fs_shell {
    struct session session;
    const struct fs_command *command;
    text_list flags; /* each name, without its hyphen, then its value or "" */
    char **operands; /* ended by NULL */
    size_t operand_count;
    int status;
};

struct fs_command {
    const char *name;
    const char *flags; /* with spaces between; one that takes a value ends in = */
    size_t least_operands, most_operands;
    void (*run)(struct fs_shell *shell);
    const char *usage, *about, *example;
};

/* Each list ends with a zeroed one. */
extern const struct fs_command fs_listing_commands[], fs_size_commands[], fs_find_commands[],
    fs_content_commands[], fs_transfer_commands[], fs_edit_commands[], fs_permission_commands[];

/* The value of a flag, "" for one that takes none, or NULL if it was not given. */
const char *fs_flag(const struct fs_shell *shell, const char *name);
static inline bool fs_is(const struct fs_shell *shell, const char *command)
{
    return strcmp(shell->command->name, command) == 0;
}

/* These print "COMMAND: ..." and set the status. */
void fs_fail(struct fs_shell *shell, const char *format, ...) PRINTF_LIKE(2);
void fs_fail_at(struct fs_shell *shell, const char *shown, const char *problem);
void fs_fail_with(struct fs_shell *shell, const char *shown, const struct err *err);
/* Also prints the usage. */
void fs_misused(struct fs_shell *shell, const char *format, ...) PRINTF_LIKE(2);

/* A name on standard output: exact bytes, but no control characters on a terminal. */
void fs_print_name(const char *name);
/* With -h, in Hadoop's form: "1.5 K". */
struct id_text fs_size_text(const struct fs_shell *shell, uint64_t size);

/* Until fs_pass_on_signal(), Ctrl-C and its like only make fs_is_interrupted() true. */
void fs_catch_signals(void);
bool fs_is_interrupted(void);
void fs_pass_on_signal(void);
