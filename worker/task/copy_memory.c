#include "worker/task/copy_memory.h"

#include <malloc.h>
#include <sys/mman.h>

#include "base/bytes.h"

#define CHUNK_BYTES (2 * MIB)
#define LEAST_CHUNKS 16 /* a chunk that is partly in use must not matter to the task's budget */

/* What the last reducer took from malloc() must not stay resident beside the next task's buffer. */
static void trim_overflow(const struct copy_memory *memory)
{
    if (memory->pages && memory->used == memory->size)
        (void)malloc_trim(0);
}

void copy_memory_begin(struct copy_memory *memory, size_t buffer_bytes)
{
    trim_overflow(memory);
    size_t chunks = buffer_bytes / CHUNK_BYTES;
    if (!memory->pages && chunks >= LEAST_CHUNKS) {
        memory->size = chunks * CHUNK_BYTES;
        memory->pages = pages_alloc(memory->size);
        memory->unreturned = xcalloc(chunks, sizeof *memory->unreturned);
    }
    for (size_t i = 0; i < memory->size / CHUNK_BYTES; i++)
        atomic_init(&memory->unreturned[i], CHUNK_BYTES);
    memory->used = 0;
    memory->copying = true;
}

/* Later copies come from malloc(), so a merge must really free what it has read. */
static void release(struct copy_memory *memory, size_t start, size_t end)
{
    for (size_t size; start < end; start += size) {
        size_t chunk = start / CHUNK_BYTES;
        size = min_u64(end, (chunk + 1) * CHUNK_BYTES) - start;
        if (atomic_fetch_sub(&memory->unreturned[chunk], size) == size)
            (void)madvise(memory->pages + chunk * CHUNK_BYTES, CHUNK_BYTES, MADV_DONTNEED);
    }
}

char *copy_memory_take(struct copy_memory *memory, size_t size)
{
    size += BYTES_PADDING;
    if (size <= memory->size - memory->used) {
        memory->used += size;
        return memory->pages + memory->used - size;
    }
    release(memory, memory->used, memory->size);
    memory->used = memory->size;
    return xmalloc(size);
}

void copy_memory_give_back(struct copy_memory *memory, const char *bytes, size_t size)
{
    size_t start = (uintptr_t)bytes - (uintptr_t)memory->pages;
    if (start >= memory->size)
        free((char *)bytes);
    else if (memory->copying)
        release(memory, start, start + size + BYTES_PADDING);
}

void copy_memory_end(struct copy_memory *memory)
{
    memory->copying = false;
}

void copy_memory_free(struct copy_memory *memory)
{
    trim_overflow(memory);
    pages_free(memory->pages, memory->size);
    free(memory->unreturned);
    *memory = (struct copy_memory){ 0 };
}
