#include "storage/s3/source.h"

#include <errno.h>

#include "base/thread.h"

#define MOST_CHUNKS 6
#define FIRST_CHUNK_BYTES (256 * KIB)
#define LARGEST_CHUNK_BYTES (4 * MIB)
#define SHARE_OF_MEMORY 16
#define PAST_END_BYTES (16 * KIB) /* mostly holds the rest of a split's last record */
#define RANGES_AHEAD 16
#define BEFORE_START_BYTES                                                                         \
    64 /* a reader looks back to see whether a record starts with its range */

/* One ranged request, on a thread of its own. */
struct chunk {
    struct s3_source *source;
    pthread_t thread;
    struct buf bytes; /* its size, and the next two, are under the source's lock */
    bool done;
    struct err err;
    uint64_t start, end;
};

struct s3_source {
    struct byte_source source;
    char *path, *version;
    uint64_t size, expected_end;
    uint64_t position, requested; /* the offsets of the next byte to read, and to ask for */
    uint64_t chunk_size;
    size_t first_depth; /* chunks under way before any has been read */
    /* Numbers of chunks, which take turns in the array. */
    size_t consumed, started;
    struct chunk chunks[MOST_CHUNKS];
    pthread_mutex_t lock;
    pthread_cond_t arrived;
    atomic_bool cancelled;
};

/* Sources that s3_read_ahead() has started. */
static struct {
    pthread_mutex_t lock;
    struct early_source {
        const Pb__FileRange *range;
        struct s3_source *source;
    } items[RANGES_AHEAD];
} early = { .lock = PTHREAD_MUTEX_INITIALIZER };

static void on_bytes(void *context, struct slice bytes)
{
    struct chunk *chunk = context;
    memcpy(chunk->bytes.data + chunk->bytes.size, bytes.data, bytes.size);
    (void)pthread_mutex_lock(&chunk->source->lock);
    chunk->bytes.size += bytes.size;
    (void)pthread_mutex_unlock(&chunk->source->lock);
    (void)pthread_cond_signal(&chunk->source->arrived);
}

static void *fetch(void *context)
{
    struct chunk *chunk = context;
    struct s3_source *source = chunk->source;
    struct s3_range range = { chunk->start, chunk->end, source->version, on_bytes, chunk };
    struct s3_request request = {
        .method = "GET", .path = source->path, .range = &range, .cancelled = &source->cancelled
    };
    struct err err;
    if (s3_call_and_free(&request, &err) == 0)
        err = (struct err){ 0 };
    else if (err.sys_errno == EEXIST)
        err_format(&err, ERR_INVALID, "the object has changed since it was listed");
    (void)pthread_mutex_lock(&source->lock);
    chunk->err = err;
    chunk->done = true;
    (void)pthread_mutex_unlock(&source->lock);
    (void)pthread_cond_signal(&source->arrived);
    return NULL;
}

static uint64_t largest_chunk(void)
{
    uint64_t memory = s3_setup()->memory_bytes;
    return memory ? clamp_u64(memory / SHARE_OF_MEMORY / MOST_CHUNKS, FIRST_CHUNK_BYTES,
                              LARGEST_CHUNK_BYTES)
                  : LARGEST_CHUNK_BYTES;
}

static void start_chunk(struct s3_source *source)
{
    struct chunk *chunk = &source->chunks[source->started++ % MOST_CHUNKS];
    uint64_t start = source->requested, end = start + source->chunk_size;
    source->chunk_size = min_u64(4 * source->chunk_size, largest_chunk());
    if (start <= source->expected_end && end + PAST_END_BYTES >= source->expected_end) {
        end = source->expected_end + PAST_END_BYTES;
        source->chunk_size = 4 * PAST_END_BYTES;
    }
    source->requested = min_u64(end, source->size);
    *chunk = (struct chunk){
        .source = source, .bytes = chunk->bytes, .start = start, .end = source->requested
    };
    chunk->bytes.size = 0;
    (void)buf_reserve(&chunk->bytes, chunk->end - start);
    chunk->thread = thread_start(fetch, chunk);
}

/* Past the expected end, nothing is asked for before it is needed. */
static void keep_ahead(struct s3_source *source)
{
    size_t wanted = min_u64(source->first_depth + 2 * source->consumed, MOST_CHUNKS);
    while (source->requested < source->size && source->started - source->consumed < wanted &&
           (source->requested < source->expected_end || source->started == source->consumed))
        start_chunk(source);
}

static ssize_t source_read(struct byte_source *bytes, char *into, size_t capacity, struct err *err)
{
    struct s3_source *source = CONTAINER_OF(bytes, struct s3_source, source);
    if (source->position >= source->size)
        return 0;
    keep_ahead(source);
    struct chunk *chunk = &source->chunks[source->consumed % MOST_CHUNKS];
    size_t at = source->position - chunk->start;
    size_t size = min_u64(capacity, chunk->end - source->position);
    (void)pthread_mutex_lock(&source->lock);
    while (chunk->bytes.size < at + size && !chunk->done)
        (void)pthread_cond_wait(&source->arrived, &source->lock);
    int rc = err_forward(err, &chunk->err);
    (void)pthread_mutex_unlock(&source->lock);
    if (rc < 0)
        return -1;
    memcpy(into, chunk->bytes.data + at, size);
    source->position += size;
    if (source->position == chunk->end) {
        (void)pthread_join(chunk->thread, NULL);
        source->consumed++;
    }
    return (ssize_t)size;
}

void s3_interrupt(struct byte_source *source)
{
    CONTAINER_OF(source, struct s3_source, source)->cancelled = true;
}

/* Every byte was checked to be of the one version. */
static int source_close(struct byte_source *bytes, struct err *err)
{
    (void)err;
    struct s3_source *source = CONTAINER_OF(bytes, struct s3_source, source);
    s3_interrupt(bytes);
    for (; source->consumed < source->started; source->consumed++)
        (void)pthread_join(source->chunks[source->consumed % MOST_CHUNKS].thread, NULL);
    for (size_t i = 0; i < MOST_CHUNKS; i++)
        buf_free(&source->chunks[i].bytes);
    free(source->path);
    free(source->version);
    free(source);
    return 0;
}

/* With `may_be_glance`, much is asked for only once much has been read. */
static struct s3_source *start_source(const struct s3_object *object, uint64_t offset, uint64_t end,
                                      bool may_be_glance)
{
    struct s3_source *source = xmalloc(sizeof *source);
    *source = (struct s3_source){
        .source = { source_read, source_close },
        .path = xstrdup(object->path),
        .version = xstrdup(object->version ? object->version : ""),
        .size = object->size,
        .expected_end = min_u64(max_u64(end, offset), object->size),
        .position = offset,
        .requested = offset,
        .chunk_size = may_be_glance ? FIRST_CHUNK_BYTES : largest_chunk(),
        .first_depth = may_be_glance ? 1 : MOST_CHUNKS,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .arrived = PTHREAD_COND_INITIALIZER,
    };
    keep_ahead(source);
    return source;
}

/* One who names no end short of the object's may only want a header. */
struct byte_source *s3_source_open(const struct s3_object *object, uint64_t offset, uint64_t end)
{
    return &start_source(object, offset, end, end >= object->size)->source;
}

static struct s3_object object_of(const Pb__InputFile *file)
{
    return (struct s3_object){ .path = file->path, .size = file->size, .version = file->version };
}

static struct s3_source *take_early(const Pb__InputFile *file, uint64_t offset, uint64_t end)
{
    struct s3_source *found = NULL;
    (void)pthread_mutex_lock(&early.lock);
    for (struct early_source *item = early.items; !found && item < early.items + RANGES_AHEAD;
         item++) {
        if (!item->range || item->range->file != file || item->source->expected_end != end ||
            offset < item->source->position || offset >= item->source->requested)
            continue;
        found = item->source;
        found->position = offset;
        *item = (struct early_source){ 0 };
    }
    (void)pthread_mutex_unlock(&early.lock);
    return found;
}

struct byte_source *s3_open(const Pb__InputFile *file, uint64_t offset, uint64_t end,
                            struct err *err)
{
    (void)err;
    struct s3_source *started = take_early(file, offset, end);
    struct s3_object object = object_of(file);
    return started ? &started->source : s3_source_open(&object, offset, end);
}

static struct early_source *find_early(const Pb__FileRange *range)
{
    for (size_t i = 0; i < RANGES_AHEAD; i++)
        if (early.items[i].range == range)
            return &early.items[i];
    return NULL;
}

static void start_early(const Pb__FileRange *range)
{
    struct s3_object object = object_of(range->file);
    uint64_t offset = range->start - min_u64(range->start, BEFORE_START_BYTES);
    *find_early(NULL) =
        (struct early_source){ range,
                               start_source(&object, offset, range->start + range->length, true) };
}

void s3_read_ahead(Pb__FileRange *const *ranges, size_t count)
{
    count = min_u64(count, RANGES_AHEAD);
    (void)pthread_mutex_lock(&early.lock);
    for (struct early_source *item = early.items; item < early.items + RANGES_AHEAD; item++) {
        bool is_unwanted = item->range != NULL;
        for (size_t i = 0; is_unwanted && i < count; i++)
            is_unwanted = ranges[i] != item->range;
        if (is_unwanted) {
            (void)source_close(&item->source->source, NULL);
            *item = (struct early_source){ 0 };
        }
    }
    /* The first is about to be opened in any case. */
    for (size_t i = 1; i < count; i++)
        if (storage_of(ranges[i]->file->path) == &storage_s3 && !find_early(ranges[i]))
            start_early(ranges[i]);
    (void)pthread_mutex_unlock(&early.lock);
}
