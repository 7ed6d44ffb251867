/* Memory that is freed all at once. A zeroed arena is empty. */
#pragma once

#include "base/mem.h"
#include "base/slice.h"

struct arena {
    struct arena_chunk *chunks;
    char *next;
    size_t left;
    size_t used; /* bytes handed out so far */
};

/* Zeroed, and aligned for any type. */
void *arena_alloc(struct arena *arena, size_t size) NEVER_NULL;
/* A copy with a NUL after it. */
char *arena_copy(struct arena *arena, struct slice bytes) NEVER_NULL;
char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2) NEVER_NULL;
/* Leaves the arena empty and usable. */
void arena_free(struct arena *arena);

#define arena_array(arena, type, count) ((type *)arena_alloc(arena, sizeof(type) * (count)))

static inline char *arena_strdup(struct arena *arena, const char *text)
{
    return arena_copy(arena, slice_of(text));
}
