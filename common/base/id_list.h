/* Short lists of the ids of workers or containers. */
#pragma once

#include "base/vec.h"

typedef VEC(uint64_t) id_list;

static inline bool ids_include(const uint64_t *ids, size_t count, uint64_t id)
{
    for (size_t i = 0; i < count; i++)
        if (ids[i] == id)
            return true;
    return false;
}

static inline bool id_list_has(const id_list *list, uint64_t id)
{
    return ids_include(list->items, list->count, id);
}

static inline void id_list_assign(id_list *list, const uint64_t *ids, size_t count)
{
    list->count = 0;
    for (size_t i = 0; i < count; i++)
        vec_push(list, ids[i]);
}
