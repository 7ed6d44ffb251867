/* Growable arrays. A zeroed one is empty. Pushing moves the items, so keep indexes across it. */
#pragma once

#include <string.h>

#include "base/mem.h"

#define VEC(type)                                                                                  \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

static inline void *vec_room_for_one(void *items, size_t count, size_t *capacity, size_t item_size)
{
    if (items && count < *capacity)
        return items;
    *capacity = count ? 2 * count : 8;
    return xrealloc(items, *capacity * item_size);
}

#define vec_push(vec, ...)                                                                         \
    do {                                                                                           \
        (vec)->items =                                                                             \
            vec_room_for_one((vec)->items, (vec)->count, &(vec)->capacity, sizeof *(vec)->items);  \
        (vec)->items[(vec)->count] = (__VA_ARGS__);                                                \
        (vec)->count++;                                                                            \
    } while (0)

#define vec_insert(vec, at, item)                                                                  \
    do {                                                                                           \
        size_t at_ = (at);                                                                         \
        vec_push(vec, item);                                                                       \
        memmove((vec)->items + at_ + 1, (vec)->items + at_,                                        \
                ((vec)->count - 1 - at_) * sizeof *(vec)->items);                                  \
        (vec)->items[at_] = (item);                                                                \
    } while (0)

/* Removes `n` items from index `at`, keeping the order of the rest. */
#define vec_remove(vec, at, n)                                                                     \
    do {                                                                                           \
        size_t at_ = (at), n_ = (n);                                                               \
        (vec)->count -= n_;                                                                        \
        memmove((vec)->items + at_, (vec)->items + at_ + n_,                                       \
                ((vec)->count - at_) * sizeof *(vec)->items);                                      \
    } while (0)

/* Removes the last item that equals `item`, if any does. */
#define vec_remove_item(vec, item)                                                                 \
    do {                                                                                           \
        size_t after_ = (vec)->count;                                                              \
        while (after_ && (vec)->items[after_ - 1] != (item))                                       \
            after_--;                                                                              \
        if (after_)                                                                                \
            vec_remove(vec, after_ - 1, 1);                                                        \
    } while (0)

/* The index of the first item for which `is_before`, an expression of the pointer `item`, is false.
 * It must be false of all later ones too. */
#define vec_partition_point(vec, item, is_before)                                                  \
    __extension__({                                                                                \
        size_t low_ = 0;                                                                           \
        for (size_t high_ = (vec)->count; low_ < high_;) {                                         \
            size_t middle_ = (low_ + high_) / 2;                                                   \
            __typeof__(*(vec)->items) *item = (vec)->items + middle_;                              \
            if (is_before)                                                                         \
                low_ = middle_ + 1;                                                                \
            else                                                                                   \
                high_ = middle_;                                                                   \
        }                                                                                          \
        low_;                                                                                      \
    })

#define vec_free(vec)                                                                              \
    do {                                                                                           \
        free((vec)->items);                                                                        \
        (vec)->items = NULL;                                                                       \
        (vec)->count = (vec)->capacity = 0;                                                        \
    } while (0)

/* `item` points at each element in turn. */
#define VEC_EACH(item, vec)                                                                        \
    for (__typeof__(*(vec)->items) *item = (vec)->items;                                           \
         item && item < (vec)->items + (vec)->count; item++)
