/* The ring buffer that map output enters: record bytes in one ring, an index to them in another.
 * Records gather in a batch. One batch can be spilled by another thread while the next one fills.
 *
 * Each record is charged for its bytes, its index entry and the entries that will sort it. */
#pragma once

#include "base/slice.h"
#include "engine/sorter.h"

#define RING_HEADER_SIZE 8 /* key size and value size, before the key */

struct ring_entry {
    uint32_t key_offset, partition;
};

#define RING_OVERHEAD (sizeof(struct ring_entry) + 2 * sizeof(struct sort_entry))

struct ring_batch {
    size_t first_entry, count;
    size_t charge;
    bool folded; /* no key in it repeats, so there is nothing to combine */
};

struct ring {
    char *data; /* padded */
    struct ring_entry *index;
    struct sort_entry *sorted, *spare; /* for the batch being spilled */
    size_t capacity, index_capacity;
    size_t head, next_entry;
    struct ring_batch filling;
};

/* Untouched memory costs nothing, and a task that reuses a ring finds it warm. */
struct ring *ring_new(size_t capacity) NEVER_NULL;
void ring_free(struct ring *ring); /* accepts NULL */
/* Starts from the beginning. No batch may be in use. */
void ring_reset(struct ring *ring);
/* Hands over the filling batch and starts the next. */
struct ring_batch ring_take_batch(struct ring *ring);

static inline size_t ring_record_size(struct slice key, struct slice value)
{
    return RING_HEADER_SIZE + key.size + value.size;
}

/* What adding a record of `size` would cost, with the tail it would skip by wrapping round. */
static inline size_t ring_charge(const struct ring *ring, size_t size)
{
    size_t tail = ring->capacity - ring->head;
    return size + RING_OVERHEAD + (size > tail ? tail : 0);
}

/* The most that the batches in use may be charged together. */
static inline size_t ring_budget(const struct ring *ring)
{
    return ring->capacity - 4 * BYTES_PADDING;
}

/* Writes a record in the ring's layout to padded memory, and returns where its key is. */
static inline char *ring_record_write(char *to, struct slice key, struct slice value)
{
    store_u32(to, (uint32_t)key.size);
    store_u32(to + 4, (uint32_t)value.size);
    to += RING_HEADER_SIZE;
    copy_value_to_padded(copy_to_padded(to, key.data, key.size), value.data, value.size);
    return to;
}

static inline struct slice ring_record_key(const char *key)
{
    return (struct slice){ key, load_u32(key - RING_HEADER_SIZE) };
}

static inline struct slice ring_record_value(const char *key)
{
    return (struct slice){ key + ring_record_key(key).size, load_u32(key - 4) };
}

/* The caller has checked the charge against the budget. Returns the key's offset. */
static inline uint32_t ring_add(struct ring *ring, uint32_t partition, struct slice key,
                                struct slice value)
{
    size_t size = ring_record_size(key, value);
    ring->filling.charge += ring_charge(ring, size);
    ring->filling.count++;
    size_t at = UNLIKELY(size > ring->capacity - ring->head) ? 0 : ring->head;
    uint32_t key_offset = (uint32_t)(at + RING_HEADER_SIZE);
    ring->head = at + size;
    ring->index[ring->next_entry] = (struct ring_entry){ key_offset, partition };
    if (UNLIKELY(++ring->next_entry == ring->index_capacity))
        ring->next_entry = 0;
    ring_record_write(ring->data + at, key, value);
    return key_offset;
}
