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
    size_t size = min_u64(sampler->key_size ? sampler->key_size(sampler->context, key) : key.size,
                          KEPT_KEY_SIZE);
    char *copy = xmalloc(size);
    struct sampled_key kept = { { size ? memcpy(copy, key.data, size) : copy, size },
                                RECORD_WEIGHT + key.size + value.size };
    vec_push(&sampler->keys, kept);
    sampler->bytes += footprint(&kept);
    if (sampler->bytes > KEPT_BYTES)
        keep_every_other(sampler);
}

void sampler_init(struct sampler *sampler,
                  size_t (*key_size)(const void *context, struct slice key), const void *context)
{
    *sampler = (struct sampler){
        .sink.put = put_sample, .stride = 1, .key_size = key_size, .context = context
    };
}

static int compare_keys(const void *a, const void *b)
{
    return slice_compare(((const struct sampled_key *)a)->key,
                         ((const struct sampled_key *)b)->key);
}

/* Sorts the keys, and makes one entry of those that are equal. Returns the weight of all. */
static uint64_t weigh_distinct_keys(struct sampler *sampler)
{
    struct sampled_key *keys = sampler->keys.items;
    if (sampler->keys.count)
        qsort(keys, sampler->keys.count, sizeof *keys, compare_keys);
    size_t count = 0;
    uint64_t total = 0;
    VEC_EACH (kept, &sampler->keys) {
        total += kept->weight;
        if (count && slice_equal(keys[count - 1].key, kept->key)) {
            keys[count - 1].weight += kept->weight;
            free((char *)kept->key.data);
        } else {
            keys[count++] = *kept;
        }
    }
    sampler->keys.count = count;
    return total;
}

struct slice *sampler_boundaries(struct sampler *sampler, uint32_t partitions, bool spread,
                                 struct arena *arena)
{
    uint64_t total = weigh_distinct_keys(sampler), before = 0;
    const struct sampled_key none = { SLICE_EMPTY, 1 },
                             *keys = sampler->keys.count ? sampler->keys.items : &none;
    struct slice *boundaries = arena_array(arena, struct slice, partitions - 1);
    for (size_t i = 1, at = 0; i < partitions; i++) {
        uint64_t goal = total * i / partitions;
        /* A key that cannot be shared goes to the side that holds most of it. */
        for (; at + 1 < sampler->keys.count && before + keys[at].weight / (spread ? 1 : 2) <= goal;
             at++)
            before += keys[at].weight;
        struct slice key = keys[at].key;
        key.size = min_u64(key.size, ALL_BOUNDARIES_BYTES / partitions);
        char *copy = arena_copy(arena, key);
        if (spread && key.size == keys[at].key.size)
            copy[key.size] = (char)((goal - before) * 256 / keys[at].weight);
        boundaries[i - 1] = (struct slice){ copy, key.size + spread };
    }
    return boundaries;
}

void sampler_free(struct sampler *sampler)
{
    VEC_EACH (kept, &sampler->keys)
        free((char *)kept->key.data);
    vec_free(&sampler->keys);
}
