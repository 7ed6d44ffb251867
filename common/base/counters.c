#include "base/counters.h"

#include "base/message.h"

static const struct named_counter builtin_names[] = {
#define COUNTER(id, group, name) { group, name, 0 },
#include "base/counters.def"
#undef COUNTER
};

static int64_t wrapping_sum(int64_t a, int64_t b, int sign)
{
    return (int64_t)((uint64_t)a + (uint64_t)b * (uint64_t)sign);
}

static struct named_counter *find_or_insert(struct counters *counters, const char *group,
                                            const char *name)
{
    size_t low = 0, high = counters->named.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        struct named_counter *counter = &counters->named.items[middle];
        int order = strcmp(counter->group, group);
        order = order ? order : strcmp(counter->name, name);
        if (order == 0)
            return counter;
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    struct named_counter fresh = { arena_strdup(&counters->names, group),
                                   arena_strdup(&counters->names, name), 0 };
    vec_insert(&counters->named, low, fresh);
    return &counters->named.items[low];
}

int counters_add_named(struct counters *counters, const char *group, const char *name,
                       int64_t amount, struct err *err)
{
    if (strlen(group) > COUNTER_MAX_NAME_SIZE || strlen(name) > COUNTER_MAX_NAME_SIZE)
        return err_set(err, ERR_INVALID, "counter %.40s/%.40s: names are limited to %d bytes",
                       group, name, COUNTER_MAX_NAME_SIZE);
    struct named_counter *counter = find_or_insert(counters, group, name);
    counter->value = wrapping_sum(counter->value, amount, 1);
    if (counters->named.count <= COUNTERS_MAX_NAMED)
        return 0;
    vec_remove(&counters->named, counter - counters->named.items, 1);
    return err_set(err, ERR_INVALID,
                   "a task is limited to %d counters; emit such figures as records instead",
                   COUNTERS_MAX_NAMED);
}

void counters_add_message(struct counters *counters, const Pb__Counters *message, int sign)
{
    for (size_t i = 0; i < min_u64(message->n_values, COUNTER_COUNT); i++)
        counters->values[i] =
            counter_in_range(counters->values[i] + sign * counter_value(message, i));
    for (size_t i = 0; i < message->n_named; i++) {
        const Pb__NamedCounter *named = message->named[i];
        struct named_counter *counter = find_or_insert(counters, named->group, named->name);
        counter->value = wrapping_sum(counter->value, named->value, sign);
    }
}

void counters_add(struct counters *counters, const struct counters *more)
{
    struct arena arena = { 0 };
    counters_add_message(counters, counters_to_message(more, &arena), 1);
    arena_free(&arena);
}

Pb__Counters *counters_to_message(const struct counters *counters, struct arena *arena)
{
    Pb__Counters *message = message_new(arena, &pb__counters__descriptor);
    message->n_values = COUNTER_COUNT;
    message->values = memcpy(arena_array(arena, int64_t, COUNTER_COUNT), counters->values,
                             sizeof counters->values);
    VEC_EACH (counter, &counters->named) {
        Pb__NamedCounter *named = message_new(arena, &pb__named_counter__descriptor);
        named->group = arena_strdup(arena, counter->group);
        named->name = arena_strdup(arena, counter->name);
        named->value = counter->value;
        message_append(arena, message, named, named);
    }
    return message;
}

void counters_free(struct counters *counters)
{
    vec_free(&counters->named);
    arena_free(&counters->names);
    *counters = (struct counters){ 0 };
}

struct named_counter *counters_list(const Pb__Counters *message, struct arena *arena, size_t *count)
{
    size_t builtin = message ? min_u64(message->n_values, COUNTER_COUNT) : 0;
    size_t named = message ? message->n_named : 0;
    struct named_counter *list = arena_array(arena, struct named_counter, builtin + named);
    bool listed[COUNTER_COUNT] = { false };
    *count = 0;
    for (size_t first = 0; first < builtin; first++) {
        for (size_t i = first; i < builtin; i++) {
            if (listed[i] || strcmp(builtin_names[i].group, builtin_names[first].group) != 0)
                continue;
            listed[i] = true;
            list[*count] = builtin_names[i];
            list[(*count)++].value = message->values[i];
        }
    }
    for (size_t i = 0; i < named; i++) {
        const Pb__NamedCounter *counter = message->named[i];
        list[(*count)++] = (struct named_counter){ counter->group, counter->name, counter->value };
    }
    return list;
}
