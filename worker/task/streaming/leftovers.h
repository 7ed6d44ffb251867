/* Processes that a command has left behind with its standard output open. They may yet write, as
 * the end of a pipeline does, so the output is read until they close it. */
#pragma once

#include <stdint.h>

#include "base/err.h"

struct leftovers {
    uint64_t checked_ms, busy_ms, work;
};

/* Call it often, from the command's exit until the end of `output`, with all bytes moved so far.
 * Fails once they have done nothing for some seconds. */
int leftovers_watch(struct leftovers *leftovers, int output, uint64_t moved, struct err *err);
