/* A stable sort of keys in memory, through small entries that cache part of each key. */
#pragma once

#include "base/bytes.h"

#define SORT_PREFIX_SIZE 7

struct sort_entry {
    uint64_t
        prefix; /* the next bytes, then how many there are; one more means that the key goes on */
    uint32_t key_offset, key_size;
};

static inline uint64_t sort_prefix(const char *padded_key, size_t size)
{
    return load_ordered(padded_key, min_u64(size, SORT_PREFIX_SIZE)) |
           min_u64(size, SORT_PREFIX_SIZE + 1);
}

/* Each entry comes with the prefix of its key's start, and its key is at `base + key_offset` in
 * padded memory. `spare` has room for as many entries. Afterwards prefixes mean nothing. */
void sort_entries(struct sort_entry *entries, struct sort_entry *spare, size_t count,
                  const char *base);
