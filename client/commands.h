/* The commands of `weft`. Each returns the exit status, or -1 with an error for main() to print. */
#pragma once

#include "net/daemons.h"

struct invocation {
    char **arguments; /* after the command's name, ended by NULL */
    const struct daemons *daemons;
};

typedef int command_fn(const struct invocation *invocation, struct err *err);

command_fn command_run, command_streaming, command_fs, command_job, command_node, command_init,
    command_token, command_ui, command_settings, command_master, command_worker;
