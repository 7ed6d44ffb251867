/* An AppMaster's journal on S3: an object for each addition, as none can be appended to. */
#include <inttypes.h>
#include <pthread.h>

#include "storage/s3/parallel.h"
#include "storage/s3/staging.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool is_closed;

/* Otherwise the process could end between a late write and its check. */
void s3_close_journal(void)
{
    (void)pthread_mutex_lock(&lock);
    is_closed = true;
    (void)pthread_mutex_unlock(&lock);
}

int s3_extend_journal(const char *staging, uint32_t epoch, uint64_t offset, struct slice bytes,
                      struct err *err)
{
    char *path = xasprintf("%s/journal-%u/%020" PRIu64, staging, epoch, offset);
    (void)pthread_mutex_lock(&lock);
    int rc =
        is_closed ? 0 : s3_staging_put(staging, &(struct s3_target){ .path = path }, bytes, err);
    (void)pthread_mutex_unlock(&lock);
    free(path);
    return rc;
}

struct pieces {
    s3_objects objects;
    struct buf *bytes;
};

static int read_piece(void *context, size_t index, struct err *err)
{
    struct pieces *pieces = context;
    return s3_get(pieces->objects.items[index].path, &pieces->bytes[index], err);
}

int s3_read_journal(const char *staging, uint32_t epoch, struct buf *out, struct err *err)
{
    struct arena arena = { 0 };
    struct s3_listing listing = { .directory =
                                      arena_printf(&arena, "%s/journal-%u", staging, epoch) };
    struct pieces pieces = { 0 };
    int rc = s3_list(&listing, &pieces.objects, &arena, err);
    pieces.bytes = arena_array(&arena, struct buf, pieces.objects.count);
    if (rc == 0)
        rc = parallel_each(pieces.objects.count, read_piece, &pieces, err);
    for (size_t i = 0, start = out->size; i < pieces.objects.count; i++) {
        if (strtoull(pieces.objects.items[i].name, NULL, 10) == out->size - start)
            buf_append(out, buf_slice(&pieces.bytes[i]));
        buf_free(&pieces.bytes[i]);
    }
    vec_free(&pieces.objects);
    arena_free(&arena);
    return rc;
}
