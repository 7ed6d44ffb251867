/* The command of a mapper, combiner or reducer, and the script that it may name. */
#pragma once

#include "base/arena.h"

/* Cuts at spaces outside ' and ". Adjacent pieces make one word, and '\'' is a quote inside single
 * quotes; any other backslash is an ordinary byte. Returns at least one word, and then NULL. */
char **command_split(const char *command, struct arena *arena, struct err *err);
/* The reverse. */
char *command_join(char *const *words, struct arena *arena) NEVER_NULL;
/* Where `words` has the script of a well-known interpreter, as in "python3 -u map.py"; or 0. */
size_t command_script_index(char *const *words);

/* How a program file is to be started. */
struct script {
    char *interpreter; /* NULL for a binary */
    char *argument;    /* the rest of the #! line, or NULL */
    bool needs_help;   /* the kernel cannot start it, but its interpreter can read it */
};

/* Fails with ERR_INVALID for a script that could run nowhere. Messages call it `name`. */
int script_inspect(const char *path, const char *name, struct script *script, struct arena *arena,
                   struct err *err);
