#include "engine/collector.h"

#include <pthread.h>

#include "base/clock.h"
#include "base/task_memory.h"
#include "base/thread.h"
#include "monitor/trace.h"

/* Records wait here to be folded, so that their cache misses can overlap. */
#define STAGE_RECORDS 256
#define STAGE_BYTES (16 * KIB)
/* After this many keys, a table that fewer than one record in eight hits is given up. */
#define FOLD_TRIAL_KEYS (256 * KIB)

struct collector {
    struct record_sink sink;
    struct ring *ring;
    size_t room; /* the charge that the filling batch may reach with nothing more to check */
    uint64_t bytes;
    struct partitioning partitioning;
    size_t threshold;
    uint64_t record_limit;

    struct fold_table *table;
    fold_fn *fold;
    size_t fold_size;
    bool table_pays;
    uint64_t folded, folded_before_batch;
    size_t staged_count, staged_bytes;
    uint32_t staged[STAGE_RECORDS]; /* offsets of keys in `stage` */
    char stage[STAGE_BYTES + BYTES_PADDING];

    /* These are the spill thread's while `spilling.count` is not 0. */
    struct ring_batch spilling;
    pthread_t spill_thread;
    struct spills spills;
    struct err spill_err;
};

static int spill(struct collector *collector, struct ring_batch batch, struct err *err)
{
    trace_enter(PB__PHASE__SPILLING);
    int rc = spills_add_batch(&collector->spills, collector->ring, batch, err);
    trace_leave(PB__PHASE__SPILLING);
    return rc;
}

static void *spill_in_background(void *context)
{
    struct collector *collector = context;
    collector->spills.counters.values[COUNTER_BACKGROUND_SPILLS]++;
    (void)spill(collector, collector->spilling, &collector->spill_err);
    return NULL;
}

static void await_spill(struct collector *collector)
{
    if (!collector->spilling.count)
        return;
    uint64_t started_at = now_ms();
    (void)pthread_join(collector->spill_thread, NULL);
    collector->spills.counters.values[COUNTER_SPILL_MS] += (int64_t)(now_ms() - started_at);
    collector->spilling = (struct ring_batch){ 0 };
    if (!err_is_set(&collector->sink.err))
        collector->sink.err = collector->spill_err;
}

static struct ring_batch take_batch(const struct collector *collector)
{
    struct ring_batch batch = ring_take_batch(collector->ring);
    batch.folded = collector->fold && collector->table->count == batch.count;
    return batch;
}

static void start_spill(struct collector *collector)
{
    await_spill(collector);
    if (!collector->ring->filling.count || err_is_set(&collector->sink.err))
        return;
    collector->spilling = take_batch(collector);
    collector->spill_thread = thread_start(spill_in_background, collector);
    if (collector->fold) {
        fold_table_clear(collector->table);
        collector->table_pays = true;
        collector->folded_before_batch = collector->folded;
    }
}

/* Returns false if the record is not to enter the ring: it was spilled alone, or there is an error.
 */
static bool make_room(struct collector *collector, struct slice key, struct slice value)
{
    struct ring *ring = collector->ring;
    struct err *err = &collector->sink.err;
    size_t size = ring_record_size(key, value);
    if (!err_is_set(err) && key.size + value.size > collector->record_limit)
        (void)task_refuse_record(collector->record_limit, err);
    if (ring->filling.charge + ring_charge(ring, size) > collector->threshold)
        start_spill(collector);
    if (collector->spilling.charge + ring->filling.charge + ring_charge(ring, size) >
        ring_budget(ring)) {
        await_spill(collector);
        if (!ring->filling.count)
            ring_reset(ring);
    }
    collector->room = 0;
    if (err_is_set(err))
        return false;
    if (ring_charge(ring, size) > ring_budget(ring)) {
        (void)spills_add_record(&collector->spills, key, value, err);
        return false;
    }
    /* Stepping by the record limit lets the one check in the common path catch a long record. */
    collector->room =
        min_u64(min_u64(collector->threshold, ring_budget(ring) - collector->spilling.charge),
                ring->filling.charge + collector->record_limit);
    return true;
}

static inline bool has_room(const struct collector *collector, struct slice key, struct slice value)
{
    const struct ring *ring = collector->ring;
    return ring->filling.charge + ring_charge(ring, ring_record_size(key, value)) <=
           collector->room;
}

static inline uint32_t add_to_ring(struct collector *collector, struct slice key,
                                   struct slice value)
{
    uint32_t partition = partition_before_sorting(&collector->partitioning, key, value);
    return ring_add(collector->ring, partition, key, value);
}

static void put_record(struct record_sink *sink, struct slice key, struct slice value)
{
    struct collector *collector = CONTAINER_OF(sink, struct collector, sink);
    sink->records++;
    collector->bytes += key.size + value.size;
    if (has_room(collector, key, value) || make_room(collector, key, value))
        add_to_ring(collector, key, value);
}

static void add_new_key(struct collector *collector, struct fold_slot *slot, const char *record,
                        uint32_t hash)
{
    struct slice key = ring_record_key(record), value = ring_record_value(record);
    if (UNLIKELY(!has_room(collector, key, value))) {
        if (!make_room(collector, key, value))
            return;
        slot = fold_table_find(collector->table, collector->ring->data, key, hash);
    }
    fold_table_insert(collector->table, slot, hash, add_to_ring(collector, key, value));
}

static void fold_staged(struct collector *collector)
{
    const struct fold_table *table = collector->table;
    char *ring_data = collector->ring->data;
    size_t count = collector->staged_count, folded = 0;
    uint32_t hashes[STAGE_RECORDS];
    for (size_t i = 0; i < count; i++) {
        hashes[i] = fold_hash(ring_record_key(collector->stage + collector->staged[i]));
        __builtin_prefetch(fold_table_home(table, hashes[i]));
    }
    for (size_t i = 0; i < count; i++) {
        const char *likely = ring_data + fold_table_home(table, hashes[i])->key_offset;
        __builtin_prefetch(likely - RING_HEADER_SIZE);
        __builtin_prefetch(likely + 31);
    }
    for (size_t i = 0; i < count; i++) {
        struct slice key = ring_record_key(collector->stage + collector->staged[i]);
        struct fold_slot *slot = fold_table_find(table, ring_data, key, hashes[i]);
        if (slot->key_offset) {
            collector->fold(ring_data + slot->key_offset + key.size, key.data + key.size);
            folded++;
        } else {
            add_new_key(collector, slot, key.data, hashes[i]);
        }
    }
    collector->staged_count = collector->staged_bytes = 0;
    collector->folded += folded;
    collector->table_pays = table->count < FOLD_TRIAL_KEYS ||
                            collector->folded - collector->folded_before_batch > table->count / 7;
}

static void put_foldable(struct record_sink *sink, struct slice key, struct slice value)
{
    struct collector *collector = CONTAINER_OF(sink, struct collector, sink);
    size_t size = ring_record_size(key, value);
    if (UNLIKELY(value.size != collector->fold_size)) {
        err_format(&sink->err, ERR_INVALID,
                   "the job emitted a value of %zu bytes, but its fold_size is %zu", value.size,
                   collector->fold_size);
        return;
    }
    if (UNLIKELY(collector->staged_count == STAGE_RECORDS ||
                 collector->staged_bytes + size > STAGE_BYTES))
        fold_staged(collector);
    if (UNLIKELY(!collector->table_pays || size > STAGE_BYTES)) {
        put_record(sink, key, value); /* folded when it is spilled */
        return;
    }
    size_t at = collector->staged_bytes;
    sink->records++;
    collector->bytes += key.size + value.size;
    collector->staged[collector->staged_count++] = (uint32_t)(at + RING_HEADER_SIZE);
    collector->staged_bytes = at + size;
    ring_record_write(collector->stage + at, key, value);
}

struct collector *collector_open(const struct collector_config *config,
                                 struct collector_memory *memory)
{
    if (!memory->ring)
        memory->ring = ring_new(config->buffer_bytes);
    ring_reset(memory->ring);

    struct collector *collector = xcalloc(1, sizeof *collector);
    collector->sink.put = put_record;
    collector->ring = memory->ring;
    collector->partitioning = config->spill.partitioning;
    collector->threshold = (size_t)(config->spill_share * (double)ring_budget(memory->ring));
    collector->record_limit = config->record_limit;
    collector->spills.config = config->spill;
    const struct combiner *combiner = config->spill.combiner;
    if (combiner && combiner->fold) {
        collector->sink.put = put_foldable;
        collector->table = &memory->table;
        collector->fold = combiner->fold;
        collector->fold_size = combiner->fold_size;
        collector->table_pays = true;
        fold_table_clear(collector->table);
    }
    return collector;
}

struct record_sink *collector_sink(struct collector *collector)
{
    return &collector->sink;
}

int collector_finish(struct collector *collector, struct counters *counters, uint32_t *digest,
                     struct err *err)
{
    struct spills *spills = &collector->spills;
    if (collector->fold)
        fold_staged(collector);
    await_spill(collector);
    if (err_forward(err, &collector->sink.err) < 0)
        return -1;
    uint64_t started_at = now_ms();
    struct ring_batch last = take_batch(collector);
    if ((last.count || !spills->files.count) && spill(collector, last, err) < 0)
        return -1;
    uint64_t spilled_at = now_ms();
    if (spills->files.count > 1)
        trace_enter(PB__PHASE__MERGING);
    if (spills_merge(spills, err) < 0)
        return -1;
    trace_leave(PB__PHASE__MERGING);
    counters->values[COUNTER_SPILL_MS] += (int64_t)(spilled_at - started_at);
    counters->values[COUNTER_MAP_MERGE_MS] += (int64_t)(now_ms() - spilled_at);
    *digest = spills->digest;
    counters_add(counters, &spills->counters);
    counters->values[COUNTER_MAP_OUTPUT_BYTES] += (int64_t)collector->bytes;
    counters->values[COUNTER_COMBINE_INPUT_RECORDS] += (int64_t)collector->folded;
    return 0;
}

void collector_close(struct collector *collector)
{
    await_spill(collector);
    spills_free(&collector->spills);
    free(collector);
}

void collector_memory_free(struct collector_memory *memory)
{
    ring_free(memory->ring);
    memory->ring = NULL;
    fold_table_free(&memory->table);
}
