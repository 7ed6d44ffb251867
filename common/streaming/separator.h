/* Finding the fields of a line or a key. */
#pragma once

#include "base/scan.h"
#include "base/slice.h"

#define SEPARATOR_MISSING SIZE_MAX

/* The offset of the `nth` separator, counted from 1. `separator` is a string, and not empty. */
static inline size_t separator_find(struct slice text, struct slice separator, size_t nth)
{
    if (separator.size == 1) {
        for (size_t at = 0; at < text.size; at += SCAN_WIDTH)
            for (uint64_t found = scan_match(text.data + at, text.size - at, separator.data); found;
                 found &= found - 1)
                if (--nth == 0)
                    return at + (size_t)__builtin_ctzll(found);
        return SEPARATOR_MISSING;
    }
    for (struct slice rest = text;;) {
        const char *found = memmem(rest.data, rest.size, separator.data, separator.size);
        if (!found)
            return SEPARATOR_MISSING;
        if (--nth == 0)
            return (size_t)(found - text.data);
        rest = slice_from(rest, (size_t)(found - rest.data) + separator.size);
    }
}
