#include "engine/sorted_batch.h"

#define PREFETCH_DISTANCE 16

static struct slice key_of(const struct ring *ring, const struct sort_entry *entry)
{
    return (struct slice){ ring->data + entry->key_offset, entry->key_size };
}

static size_t following(const struct ring *ring, size_t position)
{
    return position + 1 == ring->index_capacity ? 0 : position + 1;
}

/* Makes the sort entries, grouped by partition and in input order within each. */
static void group_by_partition(struct sorted_batch *sorted, struct ring_batch batch, uint32_t count)
{
    const struct ring *ring = sorted->ring;
    size_t *cursors = sorted->starts + 1; /* each ends up at the start of the next partition */
    for (size_t i = 0, at = batch.first_entry; count > 1 && i < batch.count;
         i++, at = following(ring, at))
        cursors[ring->index[at].partition]++;
    for (size_t partition = 0, start = 0; partition < count; partition++) {
        size_t size = cursors[partition];
        cursors[partition] = start;
        start += size;
    }
    for (size_t i = 0, at = batch.first_entry; i < batch.count; i++, at = following(ring, at)) {
        struct ring_entry entry = ring->index[at];
        struct slice key = ring_record_key(ring->data + entry.key_offset);
        __builtin_prefetch(key.data + 2048);
        ring->sorted[cursors[entry.partition]++] =
            (struct sort_entry){ sort_prefix(key.data, key.size), entry.key_offset,
                                 (uint32_t)key.size };
    }
}

/* How many entries sort before `key`; with `or_equal`, not after it. */
static size_t count_before(const struct ring *ring, size_t count, struct slice key, bool or_equal)
{
    size_t low = 0;
    while (low < count) {
        size_t middle = (low + count) / 2;
        if (slice_compare(key_of(ring, &ring->sorted[middle]), key) < or_equal)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

static size_t range_start(const struct ring *ring, size_t count, struct slice boundary, bool spread)
{
    boundary.size -= spread;
    size_t start = count_before(ring, count, boundary, false);
    if (!spread)
        return start;
    size_t equal = count_before(ring, count, boundary, true) - start;
    return start + (equal * (uint8_t)boundary.data[boundary.size] + 128) / 256;
}

void sorted_batch_init(struct sorted_batch *sorted, const struct ring *ring,
                       struct ring_batch batch, const struct partitioning *partitioning)
{
    size_t *starts = xcalloc(partitioning->count + 1, sizeof *starts);
    *sorted = (struct sorted_batch){ .ring = ring, .starts = starts };
    uint32_t groups = partitioning->boundaries ? 1 : partitioning->count;
    group_by_partition(sorted, batch, groups);
    for (uint32_t i = 0; i < groups; i++)
        sort_entries(ring->sorted + starts[i], ring->spare, starts[i + 1] - starts[i], ring->data);
    for (uint32_t i = 1; partitioning->boundaries && i < partitioning->count; i++)
        starts[i] =
            max_u64(starts[i - 1], range_start(ring, batch.count, partitioning->boundaries[i - 1],
                                               partitioning->spread));
    starts[partitioning->count] = batch.count;
}

static bool next_record(struct record_stream *stream)
{
    struct sorted_batch *sorted = CONTAINER_OF(stream, struct sorted_batch, stream);
    const struct sort_entry *entry = sorted->next;
    if (UNLIKELY(entry == sorted->end))
        return false;
    sorted->next++;
    if (sorted->end - entry > PREFETCH_DISTANCE) {
        const char *soon = sorted->ring->data + entry[PREFETCH_DISTANCE].key_offset;
        __builtin_prefetch(soon - RING_HEADER_SIZE);
        __builtin_prefetch(soon + 56);
        __builtin_prefetch(soon + entry[PREFETCH_DISTANCE].key_size);
    }
    struct slice key = key_of(sorted->ring, entry), previous = sorted->previous_key;
    size_t common = previous.data
                        ? common_prefix(previous.data, key.data, min_u64(previous.size, key.size))
                        : 0;
    stream->record.same_key = previous.data && common == key.size;
    record_set_key(&stream->record, key, common);
    stream->record.value = ring_record_value(key.data);
    sorted->previous_key = key;
    return true;
}

struct record_stream *sorted_batch_read(struct sorted_batch *sorted, uint32_t partition)
{
    sorted->stream.next = next_record;
    sorted->next = sorted->ring->sorted + sorted->starts[partition];
    sorted->end = sorted->ring->sorted + sorted->starts[partition + 1];
    sorted->previous_key = (struct slice){ 0 };
    return &sorted->stream;
}

void sorted_batch_free(struct sorted_batch *sorted)
{
    free(sorted->starts);
}
