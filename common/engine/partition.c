#include "engine/partition.h"

#include "base/bytes.h"

#define STEP 32

/* 31 to the powers STEP down to 0, then zeros: a window of it weighs a piece of any length. */
static uint32_t weights[2 * STEP + 1];

__attribute__((constructor)) static void fill_weights(void)
{
    weights[STEP] = 1;
    for (size_t i = STEP; i > 0; i--)
        weights[i - 1] = 31 * weights[i];
}

/* The same as `hash = 31 * hash + byte` for each signed byte, as sums that the compiler vectorises.
 */
FOR_EACH_PROCESSOR static uint32_t weigh_bytes(uint32_t hash, struct slice bytes)
{
    for (size_t size; bytes.size; bytes = slice_from(bytes, size)) {
        size = min_u64(bytes.size, STEP);
        char copy[STEP] = { 0 };
        const char *piece = may_overread(bytes.data, bytes.size, STEP)
                                ? bytes.data
                                : memcpy(copy, bytes.data, size);
        const uint32_t *window = weights + STEP - size;
        hash *= window[0];
        for (size_t i = 0; i < STEP; i++)
            hash += window[i + 1] * (uint32_t)(int8_t)piece[i];
    }
    return hash;
}

uint32_t hadoop_hash(uint32_t hash, struct slice bytes)
{
    return weigh_bytes(hash, bytes);
}
