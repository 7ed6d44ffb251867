/* The job of test_random_jobs.py. A line's key ends at its first space. Every shape's output
 * depends on the order of a key's values, so a merge that is not stable changes it. */
#include <weft/job.h>

#if defined(WITH_FOLD) || defined(WITH_COMBINE)
/* Of some text: joining two digests gives that of the joined texts. */
struct digest {
    uint64_t hash, scale;
};

static void join(void *into, const void *from)
{
    struct digest first, second;
    memcpy(&first, into, sizeof first);
    memcpy(&second, from, sizeof second);
    first = (struct digest){ first.hash * second.scale + second.hash, first.scale * second.scale };
    memcpy(into, &first, sizeof first);
}

static void emit(struct weft_task *task, struct weft_bytes key, struct weft_bytes value)
{
    struct digest digest = { value.size, 1000003 };
    weft_emit(task, key, WEFT_BYTES_OF(digest));
}

static void join_values(struct weft_task *task, struct weft_bytes key)
{
    struct digest all = { 0, 1 };
    for (struct weft_bytes value; weft_next_value(task, &value);)
        join(&all, value.data);
    weft_emit(task, key, WEFT_BYTES_OF(all));
}
#else
#define emit weft_emit
#endif

static void map(struct weft_task *task, const struct weft_record *record)
{
    struct weft_bytes line = record->value;
    const char *space = memchr(line.data, ' ', line.size);
    size_t size = space ? (size_t)(space - line.data) : line.size;
    emit(task, (struct weft_bytes){ line.data, size },
         (struct weft_bytes){ line.data + size, line.size - size });
}

#if defined(WITH_FOLD)
#define SHRINKING .reduce = join_values, .fold = join, .fold_size = sizeof(struct digest)
#elif defined(WITH_COMBINE)
#define SHRINKING .reduce = join_values, .combine = join_values
#else
#define SHRINKING .reduce = NULL
#endif

#if defined(WITH_PARTITION)
static uint32_t by_size(struct weft_bytes key, uint32_t count)
{
    (void)count;
    return (uint32_t)key.size;
}
#define PARTITIONING .partition = by_size
#elif defined(WITH_RANGES)
#define PARTITIONING .total_order = true
#else
#define PARTITIONING .partition = NULL
#endif

WEFT_JOB(.name = "shaped", .map = map, SHRINKING, PARTITIONING);
