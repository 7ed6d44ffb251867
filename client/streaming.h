/* `weft streaming`, for those who tell of the job in another way. */
#pragma once

#include "client/commands.h"
#include "client/progress.h"

/* Returns as a command does. Once the output is published, sets `*output` to its URI, to free.
 * `progress` and `output` may be NULL. */
int streaming_run(const struct invocation *invocation, const struct progress_style *progress,
                  char **output, struct err *err);
