/* Most-significant-digit radix sort on the cached prefixes. Entries whose prefixes tie load the
 * next bytes of their keys and go round again. Pending groups are on a list rather than the call
 * stack, as keys can be megabytes long. */
#include "engine/sorter.h"

#include "base/vec.h"

#define SMALL_GROUP 32
#define MOST_DIGIT_BITS 16
#define PREFETCH_DISTANCE 24
#define TIED_LEAD 16 /* tied groups wait in line this long, while their keys are fetched */
#define TIED_CAPACITY 64

struct group {
    uint32_t start, count;
    uint32_t depth; /* bytes that all its keys share */
    bool in_spare;  /* where its entries are now */
    bool tied;      /* its prefixes are equal, and the keys go on */
};

struct sorter {
    struct sort_entry *entries, *spare;
    const char *base;
    VEC(struct group) pending;
    struct group tied[TIED_CAPACITY];
    size_t tied_in, tied_out;
    uint32_t *counts;
};

static bool key_goes_on(uint64_t prefix)
{
    return (uint8_t)prefix > SORT_PREFIX_SIZE;
}

/* Counts, for each entry, the entries with a smaller prefix. There is no branch to mispredict. */
FOR_EACH_PROCESSOR static void rank_prefixes(const struct sort_entry *entries, size_t count,
                                             int64_t ranks[SMALL_GROUP])
{
    typedef int64_t lanes __attribute__((vector_size(32)));
    for (size_t first = 0; first < count; first += 8) {
        lanes low, high, low_ranks = { 0 }, high_ranks = { 0 };
#pragma GCC unroll 4
        for (size_t lane = 0; lane < 4; lane++) {
            low[lane] = (int64_t)entries[min_u64(first + lane, count - 1)].prefix ^ INT64_MIN;
            high[lane] = (int64_t)entries[min_u64(first + lane + 4, count - 1)].prefix ^ INT64_MIN;
        }
        for (size_t i = 0; i < count; i++) {
            int64_t other = (int64_t)entries[i].prefix ^ INT64_MIN;
            low_ranks -= other < low;
            high_ranks -= other < high;
        }
        memcpy(ranks + first, &low_ranks, sizeof low_ranks);
        memcpy(ranks + first + 4, &high_ranks, sizeof high_ranks);
    }
}

static void sort_small(struct sorter *sorter, struct group group)
{
    struct sort_entry *to = sorter->entries + group.start, *from = sorter->spare + group.start;
    if (!group.in_spare)
        memcpy(from, to, group.count * sizeof *to);
    int64_t ranks[SMALL_GROUP];
    uint8_t taken[SMALL_GROUP] = { 0 };
    uint64_t ties = 0;
    rank_prefixes(from, group.count, ranks);
    for (size_t i = 0; i < group.count; i++) {
        size_t rank = (size_t)ranks[i], before = taken[rank]++;
        to[rank + before] = from[i];
        ties |= (uint64_t)((before != 0) & key_goes_on(from[i].prefix)) << rank;
    }
    if (ties)
        for (size_t i = 0; i < group.count; i++) {
            const char *rest = sorter->base + to[i].key_offset + group.depth + SORT_PREFIX_SIZE;
            __builtin_prefetch(rest);
            __builtin_prefetch(rest + 48);
        }
    for (; ties; ties &= ties - 1) {
        uint32_t rank = (uint32_t)__builtin_ctzll(ties);
        struct group tied = { group.start + rank, taken[rank], group.depth, false, true };
        if (sorter->tied_in - sorter->tied_out < TIED_CAPACITY)
            sorter->tied[sorter->tied_in++ % TIED_CAPACITY] = tied;
        else
            vec_push(&sorter->pending, tied);
    }
}

/* Moves a tied group past all that its keys share, and loads the prefixes there. Returns false if
 * the keys are equal. */
static bool load_next_prefixes(const struct sorter *sorter, struct sort_entry *entries,
                               struct group *group)
{
    size_t depth = group->depth + SORT_PREFIX_SIZE, count = group->count;
    const char *keys = sorter->base + depth, *first = keys + entries[0].key_offset;
    for (size_t i = 0; count > SMALL_GROUP && i < PREFETCH_DISTANCE; i++)
        __builtin_prefetch(keys + entries[i].key_offset);

    size_t common = entries[0].key_size - depth, longest = common;
    for (size_t i = 1; i < count && common; i++) {
        __builtin_prefetch(keys + entries[min_u64(i + PREFETCH_DISTANCE, count - 1)].key_offset);
        size_t size = entries[i].key_size - depth;
        longest = max_u64(longest, size);
        common = common_prefix(first, keys + entries[i].key_offset, min_u64(common, size));
    }
    if (common == longest)
        return false;

    keys += common;
    depth += common;
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(keys + entries[min_u64(i + PREFETCH_DISTANCE, count - 1)].key_offset);
        entries[i].prefix = sort_prefix(keys + entries[i].key_offset, entries[i].key_size - depth);
    }
    group->depth = (uint32_t)depth;
    group->tied = false;
    return true;
}

static void add_pending(struct sorter *sorter, struct group parent, uint32_t start, uint32_t end)
{
    if (end > start)
        vec_push(&sorter->pending, (struct group){ parent.start + start, end - start, parent.depth,
                                                   !parent.in_spare, false });
}

/* Deals a group into the other array by the highest bits in which its prefixes differ. */
static void distribute(struct sorter *sorter, struct group group, uint64_t differing)
{
    const struct sort_entry *from =
        (group.in_spare ? sorter->spare : sorter->entries) + group.start;
    struct sort_entry *to = (group.in_spare ? sorter->entries : sorter->spare) + group.start;
    unsigned top = 64 - (unsigned)__builtin_clzll(differing);
    unsigned bits =
        min_u64(min_u64(max_u64(29 - __builtin_clz(group.count), 6), MOST_DIGIT_BITS), top);
    unsigned shift = top - bits;
    uint32_t buckets = 1U << bits, mask = buckets - 1, *ends = sorter->counts;

    memset(ends, 0, buckets * sizeof *ends);
    for (size_t i = 0; i < group.count; i++)
        ends[from[i].prefix >> shift & mask]++;
    /* Neighbouring small buckets are sorted as one. */
    uint32_t start = 0, chunk_start = 0;
    for (uint32_t bucket = 0; bucket < buckets; bucket++) {
        uint32_t count = ends[bucket];
        ends[bucket] = start;
        if (UNLIKELY(start + count - chunk_start > SMALL_GROUP)) {
            add_pending(sorter, group, chunk_start, start);
            chunk_start = start;
        }
        start += count;
    }
    add_pending(sorter, group, chunk_start, start);
    for (size_t i = 0; i < group.count; i++)
        to[ends[from[i].prefix >> shift & mask]++] = from[i];
}

static void sort_group(struct sorter *sorter, struct group group)
{
    struct sort_entry *entries = (group.in_spare ? sorter->spare : sorter->entries) + group.start;
    while (!group.tied || load_next_prefixes(sorter, entries, &group)) {
        if (group.count <= SMALL_GROUP) {
            sort_small(sorter, group);
            return;
        }
        uint64_t differing = 0;
        for (size_t i = 1; i < group.count; i++)
            differing |= entries[i].prefix ^ entries[0].prefix;
        if (differing) {
            distribute(sorter, group, differing);
            return;
        }
        if (!key_goes_on(entries[0].prefix))
            break;
        group.tied = true;
    }
    if (group.in_spare) /* all its keys are equal */
        memcpy(sorter->entries + group.start, entries, group.count * sizeof *entries);
}

void sort_entries(struct sort_entry *entries, struct sort_entry *spare, size_t count,
                  const char *base)
{
    if (count < 2)
        return;
    struct sorter sorter = { .entries = entries, .spare = spare, .base = base };
    sorter.counts = xmalloc(clamp_u64(count, 64, 1U << MOST_DIGIT_BITS) * sizeof(uint32_t));
    sort_group(&sorter, (struct group){ .count = (uint32_t)count });
    while (sorter.pending.count || sorter.tied_in != sorter.tied_out) {
        bool take_tied = !sorter.pending.count || sorter.tied_in - sorter.tied_out > TIED_LEAD;
        sort_group(&sorter, take_tied ? sorter.tied[sorter.tied_out++ % TIED_CAPACITY]
                                      : sorter.pending.items[--sorter.pending.count]);
    }
    vec_free(&sorter.pending);
    free(sorter.counts);
}
