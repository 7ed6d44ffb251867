#include "base/read_ahead.h"

#include "base/bytes.h"
#include "base/thread.h"

#define BLOCKS 8
#define BLOCK_BYTES (128 * KIB)

struct block {
    size_t size, taken;
    char bytes[BLOCK_BYTES];
};

struct read_ahead {
    struct byte_source outer, *inner;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    uint64_t filled, emptied; /* the blocks between these are the reader's */
    bool ended, closing;
    struct err err; /* the thread's until `ended` */
    struct block blocks[BLOCKS];
};

/* Returns false at the end of the source, and after an error. */
static bool fill(struct read_ahead *ahead, struct block *block)
{
    ssize_t got = 1;
    for (block->size = block->taken = 0; got > 0 && block->size < BLOCK_BYTES;) {
        got = ahead->inner->read(ahead->inner, block->bytes + block->size,
                                 BLOCK_BYTES - block->size, &ahead->err);
        block->size += got > 0 ? (size_t)got : 0;
    }
    return got > 0;
}

static void *fill_blocks(void *context)
{
    struct read_ahead *ahead = context;
    (void)pthread_mutex_lock(&ahead->lock);
    while (!ahead->ended && !ahead->closing) {
        if (ahead->filled - ahead->emptied == BLOCKS) {
            (void)pthread_cond_wait(&ahead->changed, &ahead->lock);
            continue;
        }
        struct block *block = &ahead->blocks[ahead->filled % BLOCKS];
        (void)pthread_mutex_unlock(&ahead->lock);
        bool goes_on = fill(ahead, block);
        (void)pthread_mutex_lock(&ahead->lock);
        ahead->filled += block->size != 0;
        ahead->ended = !goes_on;
        if (ahead->ended || ahead->filled - ahead->emptied >= BLOCKS / 2)
            (void)pthread_cond_signal(&ahead->changed);
    }
    (void)pthread_mutex_unlock(&ahead->lock);
    return NULL;
}

/* Each side wakes the other only once it has half of the blocks to work on. */
static struct block *next_block(struct read_ahead *ahead)
{
    (void)pthread_mutex_lock(&ahead->lock);
    const struct block *first = &ahead->blocks[ahead->emptied % BLOCKS];
    if (ahead->emptied < ahead->filled && first->taken == first->size &&
        ahead->filled - ++ahead->emptied <= BLOCKS / 2)
        (void)pthread_cond_signal(&ahead->changed);
    while (ahead->emptied == ahead->filled && !ahead->ended)
        (void)pthread_cond_wait(&ahead->changed, &ahead->lock);
    bool has_block = ahead->emptied < ahead->filled;
    (void)pthread_mutex_unlock(&ahead->lock);
    return has_block ? &ahead->blocks[ahead->emptied % BLOCKS] : NULL;
}

static ssize_t read_blocks(struct byte_source *source, char *into, size_t capacity, struct err *err)
{
    struct read_ahead *ahead = CONTAINER_OF(source, struct read_ahead, outer);
    struct block *block = next_block(ahead);
    if (!block)
        return err_forward(err, &ahead->err);
    size_t size = min_u64(capacity, block->size - block->taken);
    memcpy(into, block->bytes + block->taken, size);
    block->taken += size;
    return (ssize_t)size;
}

static int close_blocks(struct byte_source *source, struct err *err)
{
    struct read_ahead *ahead = CONTAINER_OF(source, struct read_ahead, outer);
    (void)pthread_mutex_lock(&ahead->lock);
    ahead->closing = true;
    (void)pthread_cond_signal(&ahead->changed);
    (void)pthread_mutex_unlock(&ahead->lock);
    (void)pthread_join(ahead->thread, NULL);
    int rc = ahead->inner->close(ahead->inner, err);
    free(ahead);
    return rc;
}

struct byte_source *read_ahead(struct byte_source *source)
{
    struct read_ahead *ahead = xcalloc(1, sizeof *ahead);
    ahead->outer = (struct byte_source){ read_blocks, close_blocks };
    ahead->inner = source;
    (void)pthread_mutex_init(&ahead->lock, NULL);
    (void)pthread_cond_init(&ahead->changed, NULL);
    ahead->thread = thread_start(fill_blocks, ahead);
    return &ahead->outer;
}
