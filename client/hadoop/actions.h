/* Commands of the form `COMMAND [GENERIC OPTIONS] -ACTION OPERANDS`. */
#pragma once

#include "client/session.h"

struct action {
    const char *name, *usage, *summary;
    size_t least_operands, most_operands;
    /* `operands` ends with NULL. Returns as a command does. */
    int (*run)(struct session *session, char **operands, struct err *err);
};

struct action_command {
    const char *name, *example;
    const struct action *actions; /* ended by a zeroed one */
};

int actions_run(const struct action_command *command, char **arguments, struct err *err);
/* A job's or a user's name as one field of a line. */
const char *actions_field(struct session *session, const char *text) NEVER_NULL;
