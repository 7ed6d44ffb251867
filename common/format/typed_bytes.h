/* Hadoop's typed bytes: a type code, then a number, a length and bytes, or more such values. */
#pragma once

#include <sys/types.h>

#include "format/writable.h"

#define TYPED_BYTES_MOST_DEPTH 1000
#define TYPED_BYTES_TOO_DEEP (-2)

/* The size of the value that starts `bytes`; 0 if it is cut short; -1 if it is not typed bytes; or
 * TYPED_BYTES_TOO_DEEP. */
ssize_t typed_bytes_measure(struct slice bytes);
/* Sets `err` for a value that is too deep, and returns -1. */
int typed_bytes_refuse_depth(struct err *err);
/* Appends a valid value of any type as typed bytes. */
void typed_bytes_append(enum writable_type type, struct slice value, struct buf *out);
/* Appends a valid value as Java prints it: 7, 00ff, [a, b], {a=1}. */
void typed_bytes_print(struct slice value, struct buf *out);
