/* Processes that a command has left behind with its standard output open. They may yet write, as
 * the end of a pipeline does, so the output is read until they close it. */
#pragma once

#include <stdint.h>

#include "base/err.h"

struct leftovers {
    uint64_t checked_ms, busy_ms;
    uint64_t moved, cpu_ms; /* as of `busy_ms`; the second falls as processes end */
};

/* Call it often, from the command's exit until the end of `output`, with all bytes moved so far.
 * Fails once they have written nothing and hardly run for some seconds. */
int leftovers_watch(struct leftovers *leftovers, int output, uint64_t moved, struct err *err);
