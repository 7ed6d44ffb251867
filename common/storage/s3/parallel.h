/* Many requests at once, as each spends most of its time waiting. */
#pragma once

#include <stddef.h>

#include "base/err.h"

typedef int parallel_fn(void *context, size_t index, struct err *err);

/* Calls `work` for each index below `count`, on several threads. Starts no more after a failure,
 * and returns the first once all calls have ended. */
int parallel_each(size_t count, parallel_fn *work, void *context, struct err *err);
