/* Finds delimiters 64 bytes at a time, with the widest vectors this processor has. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SCAN_WIDTH 64

/* Bit i of the result is set if i < size and data[i] is one of the characters of `set`. */
typedef uint64_t scan_match_fn(const char *data, size_t size, const char *set);

#define SCAN_FIND_BYTES 1024
#define SCAN_FIND_ROOM (SCAN_FIND_BYTES + 4)

/* Lists where LF, and perhaps CR, are in at most SCAN_FIND_BYTES of data, and returns how many
 * there are. Entries after those mean nothing. */
typedef size_t scan_find_fn(const char *data, size_t size, bool with_cr,
                            uint16_t found[SCAN_FIND_ROOM]);

struct scanner {
    scan_match_fn *match;
    scan_find_fn *find;
};

extern scan_match_fn *scan_match;
extern scan_find_fn *scan_find;

/* Every version this processor can run, best first, ended by a zeroed one. */
const struct scanner *scan_versions(void);
