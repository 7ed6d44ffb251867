/* A hash index over the ring's filling batch, so that a record whose key is already there is folded
 * into that one rather than added. A zeroed table is empty. */
#pragma once

#include "engine/ring.h"

struct fold_slot {
    uint32_t hash;
    uint32_t key_offset; /* 0 for a free slot */
};

struct fold_table {
    struct fold_slot *slots;
    size_t capacity, count;
    unsigned shift; /* the top bits of a hash choose its slot, so growing keeps slots in order */
};

/* Empties the table, and sizes it for as many keys as it had. Needed before first use. */
void fold_table_clear(struct fold_table *table);
void fold_table_grow(struct fold_table *table);
void fold_table_free(struct fold_table *table);

static inline uint64_t fold_mix(uint64_t a, uint64_t b)
{
    __extension__ unsigned __int128 product = (unsigned __int128)a * b;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* Of a padded key. It takes 32 bytes at a time, so that most keys take the same branches. */
static inline uint32_t fold_hash(struct slice key)
{
    static const uint64_t window[8] = { UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX };
    uint64_t hash = key.size;
    for (size_t at = 0; at == 0 || at < key.size; at += 32) {
        const char *data = key.data + at;
        const char *mask = (const char *)window + 32 - min_u64(key.size - at, 32);
        hash = fold_mix((load_u64(data) & load_u64(mask)) ^ 0x9E3779B97F4A7C15,
                        (load_u64(data + 8) & load_u64(mask + 8)) ^ 0xD1B54A32D192ED03 ^ hash) ^
               fold_mix((load_u64(data + 16) & load_u64(mask + 16)) ^ 0xAEF17502108EF2D9,
                        (load_u64(data + 24) & load_u64(mask + 24)) ^ 0xF1357AEA2E62A9C5);
    }
    return (uint32_t)(hash * 0x9E3779B97F4A7C15 >> 32);
}

static inline struct fold_slot *fold_table_home(const struct fold_table *table, uint32_t hash)
{
    return &table->slots[hash >> table->shift];
}

/* The slot that holds a padded key, or the free one where it belongs. */
static inline struct fold_slot *fold_table_find(const struct fold_table *table,
                                                const char *ring_data, struct slice key,
                                                uint32_t hash)
{
    for (size_t at = hash >> table->shift;; at = (at + 1) & (table->capacity - 1)) {
        struct fold_slot *slot = &table->slots[at];
        if (!slot->key_offset)
            return slot;
        if (slot->hash != hash)
            continue;
        struct slice held = ring_record_key(ring_data + slot->key_offset);
        if (held.size == key.size && common_prefix(held.data, key.data, key.size) == key.size)
            return slot;
    }
}

/* Fills the free slot that fold_table_find() returned. */
static inline void fold_table_insert(struct fold_table *table, struct fold_slot *slot,
                                     uint32_t hash, uint32_t key_offset)
{
    *slot = (struct fold_slot){ hash, key_offset };
    if (UNLIKELY(++table->count > table->capacity / 2))
        fold_table_grow(table);
}
