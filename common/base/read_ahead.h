/* Lets a costly source, such as a decompressor, work while its reader does. */
#pragma once

#include "base/io.h"
#include "base/mem.h"

/* Takes over `source`, and reads it on another thread, up to a megabyte ahead. Bytes and errors
 * arrive in the order in which `source` gave them. */
struct byte_source *read_ahead(struct byte_source *source) NEVER_NULL;
