/* Random records go through the ring, spills and merges, and are compared with a plain sort. */
#include "engine/collector.h"
#include "engine/map_output.h"
#include "tests/unit/support.h"

struct expected {
    uint32_t partition;
    struct slice key;
    uint64_t value; /* its position in the input */
};

static int compare_expected(const void *left, const void *right)
{
    const struct expected *a = left, *b = right;
    if (a->partition != b->partition)
        return a->partition < b->partition ? -1 : 1;
    int order = slice_compare(a->key, b->key);
    return order ? order : (a->value > b->value) - (a->value < b->value);
}

/* Keys from a small alphabet that holds 0 and 255, often sharing long prefixes. */
static struct slice random_key(uint64_t *seed, size_t prefix_limit, struct arena *arena)
{
    size_t prefix = test_random(seed, 3) ? test_random(seed, 3) * prefix_limit / 2
                                         : test_random(seed, prefix_limit + 1);
    size_t size = prefix + test_random(seed, 9);
    char *key = memset(arena_alloc(arena, size), 'p', prefix);
    for (size_t i = prefix; i < size; i++)
        key[i] = "\0p\xff"[test_random(seed, 3)];
    return (struct slice){ key, size };
}

static void add_numbers(void *into, const void *from)
{
    store_u64(into, load_u64(into) + load_u64(from));
}

static uint32_t expected_partition(const struct partitioning *partitioning, struct slice key)
{
    if (!partitioning->boundaries)
        return partition_of_hash(hadoop_hash(1, key), partitioning->count);
    return (slice_compare(key, partitioning->boundaries[0]) >= 0) +
           (slice_compare(key, partitioning->boundaries[1]) >= 0);
}

static void check_output(const struct spill_config *config, const struct expected *next,
                         const struct expected *end)
{
    for (uint32_t partition = 0; partition < config->partitioning.count; partition++) {
        struct err err;
        struct segment segment;
        ck_assert_ok(map_output_find(config->path, config->seed, partition, &segment, &err), &err);
        struct merger *merger = merger_open(&segment, 1);
        struct groups groups = { .stream = merger_stream(merger) };
        while (groups_next_key(&groups)) {
            uint64_t expected_sum = 0, sum = 0;
            const struct expected *first = next;
            for (; next < end && slice_equal(next->key, buf_slice(&groups.key)); next++)
                expected_sum += next->value;
            bool right = first < next && first->partition == partition;
            for (struct slice value; right && groups_next_value(&groups, &value); first++) {
                sum += load_u64(value.data);
                right = config->combiner || (first < next && first->value == load_u64(value.data));
            }
            if (!right || sum != expected_sum)
                ck_abort_msg("%s: key %lu of partition %u is wrong", config->path,
                             (unsigned long)groups.keys, partition);
        }
        ck_assert_ok(err_forward(&err, &groups.stream->err), &err);
        groups_free(&groups);
        merger_close(merger);
    }
    ck_assert_ptr_eq(next, end);
}

static void run_case(uint64_t seed, size_t most_records, size_t prefix_limit)
{
    struct arena arena = { 0 };
    struct err err;
    struct combiner sum = { .fold = add_numbers, .fold_size = sizeof(uint64_t) };
    const struct slice boundaries[] = { { "p", 1 }, { "ppppppppp", 9 } };
    struct collector_config config = {
        .spill.path = test_path(&arena, arena_printf(&arena, "seed-%lu", (unsigned long)seed)),
        .spill.combine_min_spills = 3,
        .record_limit = MIB,
    };
    config.buffer_bytes = (size_t)16 * KIB << test_random(&seed, 8);
    config.spill_share = (double)(3 + test_random(&seed, 8)) / 10;
    config.spill.merge_limits = (struct merge_limits){ 2 + test_random(&seed, 20), MIB };
    config.spill.combiner = test_random(&seed, 3) ? NULL : &sum;
    config.spill.codec = codec_by_wire_id((uint8_t)test_random(&seed, 3));
    config.spill.partitioning.count = 1 + (uint32_t)test_random(&seed, 4);
    if (config.spill.partitioning.count == 3)
        config.spill.partitioning.boundaries = boundaries;

    struct collector_memory memory = { 0 };
    struct collector *collector = collector_open(&config, &memory);
    struct record_sink *sink = collector_sink(collector);
    size_t count = test_random(&seed, most_records);
    struct expected *records = arena_array(&arena, struct expected, count);
    for (size_t i = 0; i < count; i++) {
        char value[sizeof(uint64_t)];
        struct slice key = random_key(&seed, prefix_limit, &arena);
        records[i] =
            (struct expected){ expected_partition(&config.spill.partitioning, key), key, i };
        store_u64(value, i);
        sink->put(sink, key, (struct slice){ value, sizeof value });
    }
    struct counters counters = { 0 };
    uint32_t digest;
    ck_assert_ok(collector_finish(collector, &counters, &digest, &err), &err);
    collector_close(collector);
    collector_memory_free(&memory);

    qsort(records, count, sizeof *records, compare_expected);
    check_output(&config.spill, records, records + count);
    counters_free(&counters);
    arena_free(&arena);
}

START_TEST(short_keys_come_out_sorted_and_stable)
{
    for (uint64_t seed = 0; seed < 60; seed++)
        run_case(seed, 20000, seed % 3 * 20);
}
END_TEST

START_TEST(keys_larger_than_the_buffer_and_the_shared_prefix_limit)
{
    for (uint64_t seed = 100; seed < 120; seed++)
        run_case(seed, 100, 3 * KEY_UNIT * KEY_MAX_SHARED_UNITS);
}
END_TEST

SUITE("collector", short_keys_come_out_sorted_and_stable,
      keys_larger_than_the_buffer_and_the_shared_prefix_limit)
