#include "engine/sampler.h"

#define KEPT_KEY_SIZE 1024 /* a boundary need not be a whole key */
#define KEPT_BYTES (4 * MIB)
#define ALL_BOUNDARIES_BYTES (2 * MIB)
#define RECORD_WEIGHT 64 /* handling a record costs about as much as moving this many bytes */

static uint64_t footprint(const struct sampled_key *kept)
{
    return kept->key.size + 2 * sizeof *kept;
}

static void keep_every_other(struct sampler *sampler)
{
    size_t count = 0;
    for (size_t i = 0; i < sampler->keys.count; i++) {
        struct sampled_key kept = sampler->keys.items[i];
        if (i % 2 == 0) {
            sampler->keys.items[count++] = kept;
        } else {
            sampler->bytes -= footprint(&kept);
            free((char *)kept.key.data);
        }
    }
    sampler->keys.count = count;
    sampler->stride *= 2;
}

static void put_sample(struct record_sink *sink, struct slice key, struct slice value)
{
    struct sampler *sampler = CONTAINER_OF(sink, struct sampler, sink);
    if (sink->records++ % sampler->stride)
        return;
    size_t size = min_u64(key.size, KEPT_KEY_SIZE);
    char *copy = xmalloc(size);
    struct sampled_key kept = { { size ? memcpy(copy, key.data, size) : copy, size },
                                RECORD_WEIGHT + key.size + value.size };
    vec_push(&sampler->keys, kept);
    sampler->bytes += footprint(&kept);
    if (sampler->bytes > KEPT_BYTES)
        keep_every_other(sampler);
}

void sampler_init(struct sampler *sampler)
{
    *sampler = (struct sampler){ .sink.put = put_sample, .stride = 1 };
}

static int compare_keys(const void *a, const void *b)
{
    return slice_compare(((const struct sampled_key *)a)->key,
                         ((const struct sampled_key *)b)->key);
}

struct slice *sampler_boundaries(struct sampler *sampler, uint32_t partitions, struct arena *arena)
{
    struct sampled_key *keys = sampler->keys.items;
    size_t count = sampler->keys.count, at = 0;
    if (count)
        qsort(keys, count, sizeof *keys, compare_keys);
    uint64_t total = 0, before = 0;
    for (size_t i = 0; i < count; i++)
        total += keys[i].weight;

    struct slice *boundaries = arena_array(arena, struct slice, partitions - 1);
    for (uint32_t i = 1; i < partitions; i++) {
        for (; at + 1 < count && before < total / partitions * i; at++)
            before += keys[at].weight;
        struct slice key = count ? keys[at].key : SLICE_EMPTY;
        key.size = min_u64(key.size, ALL_BOUNDARIES_BYTES / partitions);
        boundaries[i - 1] = (struct slice){ arena_copy(arena, key), key.size };
    }
    return boundaries;
}

void sampler_free(struct sampler *sampler)
{
    VEC_EACH (kept, &sampler->keys)
        free((char *)kept->key.data);
    vec_free(&sampler->keys);
}
