/* Command lines. Options may come anywhere; "--" ends them. */
#pragma once

#include "base/vec.h"

typedef VEC(const char *) text_list;

/* Give exactly one of the five targets. A list of options ends with a zeroed one. */
struct option {
    const char *name;     /* as typed: "--slots" or "-D" */
    const char *argument; /* as shown in help; NULL for a flag */
    const char *help;     /* NULL leaves the option out of the help */
    bool *flag;
    const char **text;
    uint32_t *count;     /* a number from 1 up */
    text_list *list;     /* for one that may be repeated */
    text_list *in_order; /* shared by several: takes the name, then the argument or "" */
    bool takes_more;     /* the list also takes the words up to the next option */
    char letter;         /* a short form, if any, which may be bundled with others: -nk2 */
};

struct command_line {
    const char *name;  /* like "weft job kill" */
    const char *usage; /* what follows the name */
    const char *about;
    const char *example;
    const struct option *options[3]; /* lists; unused ones are NULL */
    size_t least_operands, most_operands;
    /* -name may be typed as --name, -help and -info ask for help, and of two values the first
     * holds. */
    bool as_hadoop;
};

/* The first operand, or NULL if there is none or an unknown option comes before it. */
const char *options_first_operand(const struct command_line *line, char **arguments);
/* Fills the options' targets and `operands`. For --help it prints the help and exits. */
int options_parse(const struct command_line *line, char **arguments, text_list *operands,
                  struct err *err);
