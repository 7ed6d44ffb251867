/* Keeps one attempt from filling a scratch disk that other tasks need. */
#pragma once

#include "base/ids.h"
#include "worker/container.h"

/* If the attempt holds too much of a disk, removes its files and returns the reason, in `arena`.
 * Else returns NULL. Looks at the files only if the disk holds enough for that to be possible. */
char *scratch_limit_enforce(const struct container_context *context, struct attempt_id attempt,
                            struct arena *arena);
