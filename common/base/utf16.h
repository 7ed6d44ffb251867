/* Tells UTF-16, which weft does not read, from text in bytes. That may hold NULs too. */
#pragma once

#include "base/slice.h"

/* As much of a file's start as utf16_find() has use for. */
#define UTF16_JUDGED_BYTES 4096

enum utf16 {
    UTF16_NOT,
    UTF16_MARKED, /* by a byte order mark */
    UTF16_LITTLE_ENDIAN,
    UTF16_BIG_ENDIAN,
};

/* Without a mark, it takes text that is mostly in Latin letters, or has a space or a line end. */
enum utf16 utf16_find(struct slice start);
