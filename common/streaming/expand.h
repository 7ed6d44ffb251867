/* Hadoop's ${name} in the values of settings. */
#pragma once

#include "base/arena.h"

#define EXPAND_MOST_REPLACEMENTS 1000
#define EXPAND_MOST_BYTES (16 * MIB)

struct expander {
    const char *(*find)(const void *context, const char *name); /* NULL if there is no value */
    const void *context;
    struct arena *arena;
};

/* Replaces ${name}, ${env.NAME} and ${env.NAME:-default}, up to the first that has no value.
 * Returns a string in the arena, or NULL past either limit. */
char *expand_text(const struct expander *expander, const char *text);
