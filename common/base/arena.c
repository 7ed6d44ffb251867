#include "base/arena.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>

/* AddressSanitizer would otherwise see only the ends of chunks. */
#ifdef WEFT_SANITIZED
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, size) (void)0
#define ASAN_UNPOISON_MEMORY_REGION(start, size) (void)0
#endif

struct arena_chunk {
    struct arena_chunk *previous;
    alignas(max_align_t) char bytes[];
};

void *arena_alloc(struct arena *arena, size_t wanted)
{
    size_t size = (wanted / alignof(max_align_t) + 1) * alignof(max_align_t);
    if (size > arena->left) {
        arena->left = max_u64(size, clamp_u64(arena->used, 2 * KIB, MIB));
        struct arena_chunk *chunk = xmalloc(sizeof *chunk + arena->left);
        chunk->previous = arena->chunks;
        arena->chunks = chunk;
        arena->next = chunk->bytes;
        ASAN_POISON_MEMORY_REGION(arena->next, arena->left);
    }
    ASAN_UNPOISON_MEMORY_REGION(arena->next, wanted);
    void *memory = memset(arena->next, 0, wanted);
    arena->next += size;
    arena->left -= size;
    arena->used += size;
    return memory;
}

char *arena_copy(struct arena *arena, struct slice bytes)
{
    char *copy = arena_alloc(arena, bytes.size + 1);
    return bytes.size ? memcpy(copy, bytes.data, bytes.size) : copy;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    va_list args, again;
    va_start(args, format);
    va_copy(again, args);
    size_t size = (size_t)vsnprintf(NULL, 0, format, args) + 1;
    char *text = arena_alloc(arena, size);
    (void)vsnprintf(text, size, format, again);
    va_end(again);
    va_end(args);
    return text;
}

void arena_free(struct arena *arena)
{
    for (struct arena_chunk *chunk = arena->chunks, *previous; chunk; chunk = previous) {
        previous = chunk->previous;
        free(chunk);
    }
    *arena = (struct arena){ 0 };
}
