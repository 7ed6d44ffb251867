/* Where weft keeps a user's own files. */
#pragma once

#include "base/arena.h"

/* "weft" under the XDG directory that `variable` names, or under `fallback` in the home directory.
 */
char *user_dir(const char *variable, const char *fallback, struct arena *arena) NEVER_NULL;
