#include "engine/segment.h"

#include <isa-l/crc.h>
#include <stdatomic.h>

#define CHECKSUM_OFFSET 12

uint32_t checksum(uint32_t seed, const void *data, size_t size)
{
    return ~crc32_iscsi((unsigned char *)data, (int)size, ~seed);
}

static atomic_uint handled;

unsigned blocks_handled(void)
{
    return atomic_load_explicit(&handled, memory_order_relaxed);
}

static uint32_t block_checksum(const char *header, const char *payload, uint32_t chain)
{
    atomic_fetch_add_explicit(&handled, 1, memory_order_relaxed);
    return checksum(checksum(chain, header, CHECKSUM_OFFSET), payload, load_u32(header));
}

void block_seal(char *block, struct block_header header, uint32_t *chain)
{
    store_u32(block, header.stored_size);
    store_u32(block + 4, header.raw_size);
    store_u32(block + 8, header.codec | (uint32_t)header.last << 8);
    *chain = block_checksum(block, block + BLOCK_HEADER_SIZE, *chain);
    store_u32(block + CHECKSUM_OFFSET, *chain);
}

struct block_header block_read_header(const char *block)
{
    return (struct block_header){ load_u32(block), load_u32(block + 4), (uint8_t)block[8],
                                  block[9] != 0 };
}

bool block_verify(const char *header, const char *payload, uint32_t *chain)
{
    *chain = block_checksum(header, payload, *chain);
    return *chain == load_u32(header + CHECKSUM_OFFSET);
}
