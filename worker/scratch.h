/* A job's scratch directories on one worker, one on each of its disks. A file may be in any. */
#pragma once

#include "base/ids.h"
#include "base/mem.h"

/* The one with the most free bytes. If none is usable, writing there fails and says why. */
size_t scratch_choose(char *const *dirs, size_t count);
/* Returns the path, to free. If no directory has the file, opening that path says so. */
char *scratch_find_map_output(char *const *dirs, size_t count, struct attempt_id map) NEVER_NULL;
