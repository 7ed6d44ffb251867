/* Where a reducer's copies of map output go. Fresh pages cost as much as receiving the bytes, so
 * the first bufferful goes in one mapping, which the container's next reducer finds warm. Zeroed,
 * it holds nothing. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

#include "base/mem.h"

struct copy_memory {
    char *pages;
    size_t size, used;
    atomic_size_t *unreturned; /* bytes of each chunk of `pages` */
    bool copying;
};

/* Starts a reducer whose copies take at most `buffer_bytes` at a time. That may be 0, and must be
 * the same for each reducer. */
void copy_memory_begin(struct copy_memory *memory, size_t buffer_bytes);
/* Returns padded memory. For one thread at a time. */
char *copy_memory_take(struct copy_memory *memory, size_t size) NEVER_NULL;
/* For any thread. Accepts NULL, and memory from malloc(). */
void copy_memory_give_back(struct copy_memory *memory, const char *bytes, size_t size);
/* From now on, what is given back stays warm. */
void copy_memory_end(struct copy_memory *memory);
void copy_memory_free(struct copy_memory *memory);
