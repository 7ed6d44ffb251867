/* Compiles a job's C file into a shared object, in a cache under $XDG_CACHE_HOME/weft. */
#pragma once

#include "base/arena.h"

/* Uses $CC, and $WEFT_CFLAGS after its own flags. The compiler's messages go to standard error.
 * Returns the shared object's path. */
char *compile_job(const char *source, struct arena *arena, struct err *err);
