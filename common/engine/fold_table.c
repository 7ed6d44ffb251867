#include "engine/fold_table.h"

#define LEAST_CAPACITY 1024

static struct fold_table empty_table(size_t capacity)
{
    return (struct fold_table){
        .slots = pages_alloc(capacity * sizeof(struct fold_slot)),
        .capacity = capacity,
        .shift = 32 - (unsigned)__builtin_ctzll(capacity),
    };
}

void fold_table_clear(struct fold_table *table)
{
    size_t capacity = LEAST_CAPACITY;
    while (capacity < 2 * table->count)
        capacity *= 2;
    if (capacity == table->capacity) {
        memset(table->slots, 0, capacity * sizeof *table->slots);
        table->count = 0;
    } else {
        fold_table_free(table);
        *table = empty_table(capacity);
    }
}

void fold_table_grow(struct fold_table *table)
{
    struct fold_table larger = empty_table(2 * table->capacity);
    for (const struct fold_slot *old = table->slots; old < table->slots + table->capacity; old++) {
        if (!old->key_offset)
            continue;
        size_t at = old->hash >> larger.shift;
        while (larger.slots[at].key_offset)
            at = (at + 1) & (larger.capacity - 1);
        larger.slots[at] = *old;
    }
    larger.count = table->count;
    fold_table_free(table);
    *table = larger;
}

void fold_table_free(struct fold_table *table)
{
    pages_free(table->slots, table->capacity * sizeof *table->slots);
    *table = (struct fold_table){ 0 };
}
