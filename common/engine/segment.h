/* A segment is one sorted run of records, stored as a chain of checksummed blocks.
 *
 *   block   u32 stored size, u32 raw size, u8 codec, u8 last?, u16 zero, u32 CRC-32C, payload
 *   record  varint head, [varint origin], [varint suffix size], varint value size, suffix, value
 *
 * Numbers are little-endian. Bit 0 of the head says that the origin changes. The rest of it is 0
 * for a repeated key, which has no suffix, and else 1 + the shared units. A block's checksum starts
 * from that of the block before, and the first from a seed that identifies the segment, so blocks
 * that are damaged, missing, reordered or meant for someone else are all caught. */
#pragma once

#include "base/buf.h"

#define BLOCK_HEADER_SIZE 16
#define BLOCK_TARGET_SIZE (32 * KIB) /* a merge holds one of each segment, best in cache */
#define BLOCK_MAX_SIZE (GIB + 64 * MIB)

struct segment {
    const char *memory; /* padded; or NULL, and the bytes are in `path` at `offset` */
    const char *path;
    uint64_t offset, size;
    uint32_t largest_block; /* the memory that reading it takes */
    uint32_t seed;
    uint32_t origin; /* of its records, until one says otherwise */
};

struct block_header {
    uint32_t stored_size, raw_size;
    uint8_t codec;
    bool last;
};

uint32_t checksum(uint32_t seed, const void *data, size_t size);

/* Keeps changing while any thread of the process seals or verifies blocks, as spills and merges do.
 */
unsigned blocks_handled(void);

/* Fills in the header before a payload that is already in place, and advances `*chain`. */
void block_seal(char *block, struct block_header header, uint32_t *chain);
struct block_header block_read_header(const char *block);
/* Whether a whole block is the next of its chain. Advances `*chain`. */
bool block_verify(const char *header, const char *payload, uint32_t *chain);
