#include "engine/ring.h"

struct ring *ring_new(size_t capacity)
{
    size_t entries = capacity / (RING_HEADER_SIZE + RING_OVERHEAD) + 1;
    struct ring *ring = xmalloc(sizeof *ring);
    *ring = (struct ring){
        .data = pages_alloc(capacity + BYTES_PADDING),
        .index = pages_alloc(entries * sizeof *ring->index),
        .sorted = pages_alloc(entries * sizeof *ring->sorted),
        .spare = pages_alloc(entries * sizeof *ring->spare),
        .capacity = capacity,
        .index_capacity = entries,
    };
    return ring;
}

void ring_free(struct ring *ring)
{
    if (!ring)
        return;
    pages_free(ring->data, ring->capacity + BYTES_PADDING);
    pages_free(ring->index, ring->index_capacity * sizeof *ring->index);
    pages_free(ring->sorted, ring->index_capacity * sizeof *ring->sorted);
    pages_free(ring->spare, ring->index_capacity * sizeof *ring->spare);
    free(ring);
}

void ring_reset(struct ring *ring)
{
    ring->head = ring->next_entry = 0;
    ring->filling = (struct ring_batch){ 0 };
}

struct ring_batch ring_take_batch(struct ring *ring)
{
    struct ring_batch taken = ring->filling;
    ring->filling = (struct ring_batch){ .first_entry = ring->next_entry };
    /* Its last record's padding is not to be written while it is read. */
    ring->head = min_u64(ring->head + BYTES_PADDING, ring->capacity);
    return taken;
}
