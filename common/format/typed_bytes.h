/* Hadoop's typed bytes: a type code, then a number, a length and bytes, or more such values. */
#pragma once

#include <sys/types.h>

#include "format/writable.h"

/* The size of the value that starts `bytes`; 0 if it is cut short; -1 if it is not typed bytes. */
ssize_t typed_bytes_measure(struct slice bytes);
/* Appends a valid value of any type as typed bytes. */
void typed_bytes_append(enum writable_type type, struct slice value, struct buf *out);
/* Appends a valid value as Java prints it: 7, 00ff, [a, b], {a=1}. */
void typed_bytes_print(struct slice value, struct buf *out);
