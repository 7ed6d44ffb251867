#include "tests/fuzz/map_outputs.h"

#include "engine/map_output.h"

struct slice with_index_sealed(struct slice file, uint32_t map_seed)
{
    char *bytes = arena_copy(&fuzz_arena, file);
    size_t at = strlen("weftmap1"), covered = INDEX_ENTRY_SIZE - sizeof(uint32_t);
    for (size_t i = 0; i < PARTITIONS && at + INDEX_ENTRY_SIZE <= file.size; i++) {
        bytes[at + covered - 1] = 0; /* of the largest block, which a reader may allocate */
        store_u32(bytes + at + covered, checksum(partition_seed(map_seed, i), bytes + at, covered));
        at += INDEX_ENTRY_SIZE;
    }
    return (struct slice){ bytes, file.size };
}
