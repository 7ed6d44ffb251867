/* Finds delimiters 64 bytes at a time, with the widest vectors this processor has. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define SCAN_WIDTH 64

/* Bit i of the result is set if i < size and data[i] is one of the characters of `set`. */
typedef uint64_t scan_match_fn(const char *data, size_t size, const char *set);

extern scan_match_fn *scan_match;

/* Every version this processor can run, best first, ended by NULL. */
scan_match_fn *const *scan_versions(void);
