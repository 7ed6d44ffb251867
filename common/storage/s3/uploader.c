#include "storage/s3/uploader.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "base/thread.h"

#define SPOOLS 4 /* one fills while the others are sent */

/* A part's bytes, and the thread that sends them. */
struct spool {
    struct s3_uploader *uploader;
    struct http_body body;
    size_t index;
    bool is_sending;
    pthread_t thread;
    char *tag;
    struct err err;
};

struct s3_uploader {
    const char *path;
    s3_begin_fn *begin;
    void *context;
    bool has_opener;
    pthread_t opener;
    pthread_mutex_t lock; /* held while the upload begins */
    char *id;
    struct err begin_err;

    struct spool spools[SPOOLS];
    VEC(char *) tags; /* one for each part that was started; NULL until its thread is joined */
    uint64_t size;
    atomic_bool cancelled;
    struct err err;
};

struct s3_uploader *s3_uploader_new(const char *path, s3_begin_fn *begin, void *context)
{
    struct s3_uploader *uploader = xmalloc(sizeof *uploader);
    *uploader = (struct s3_uploader){
        .path = path, .begin = begin, .context = context, .lock = PTHREAD_MUTEX_INITIALIZER
    };
    for (size_t i = 0; i < SPOOLS; i++)
        uploader->spools[i] = (struct spool){ .uploader = uploader, .body.fd = -1 };
    return uploader;
}

static void *ensure_begun(void *context)
{
    struct s3_uploader *uploader = context;
    (void)pthread_mutex_lock(&uploader->lock);
    if (!uploader->id && !err_is_set(&uploader->begin_err))
        uploader->id = uploader->begin(uploader->context, &uploader->begin_err);
    (void)pthread_mutex_unlock(&uploader->lock);
    return NULL;
}

void s3_uploader_begin(struct s3_uploader *uploader)
{
    uploader->has_opener = true;
    uploader->opener = thread_start(ensure_begun, uploader);
}

static void *send_part(void *context)
{
    struct spool *spool = context;
    struct s3_uploader *uploader = spool->uploader;
    (void)ensure_begun(uploader);
    if (uploader->id)
        spool->tag = s3_upload_part(uploader->path, uploader->id, spool->index, spool->body,
                                    &uploader->cancelled, &spool->err);
    else
        spool->err = uploader->begin_err;
    return NULL;
}

static void await_spool(struct spool *spool)
{
    struct s3_uploader *uploader = spool->uploader;
    if (!spool->is_sending)
        return;
    (void)pthread_join(spool->thread, NULL);
    uploader->tags.items[spool->index] = spool->tag;
    if (!spool->tag && !err_is_set(&uploader->err))
        uploader->err = spool->err;
    *spool = (struct spool){ .uploader = uploader, .body.fd = spool->body.fd };
}

static struct spool *filling_spool(struct s3_uploader *uploader)
{
    struct spool *spool = &uploader->spools[uploader->tags.count % SPOOLS];
    await_spool(spool);
    return spool;
}

static void start_sending(struct spool *spool)
{
    spool->index = spool->uploader->tags.count;
    vec_push(&spool->uploader->tags, NULL);
    spool->is_sending = true;
    spool->thread = thread_start(send_part, spool);
}

static int append(struct spool *spool, struct slice bytes, struct err *err)
{
    const char *dir = s3_setup()->scratch_dir;
    dir = dir ? dir : getenv("TMPDIR");
    dir = dir && *dir ? dir : "/tmp";
    if (spool->body.fd < 0) {
        char *name = xasprintf("%s/.weft-part-XXXXXX", dir);
        if ((spool->body.fd = mkostemp(name, O_CLOEXEC)) >= 0)
            (void)unlink(name);
        free(name);
    }
    if (spool->body.fd < 0 || file_write_at(spool->body.fd, bytes, spool->body.size) < 0)
        return err_sys(err, errno, "keep a part of %s in %s", spool->uploader->path, dir);
    spool->body.size += bytes.size;
    spool->uploader->size += bytes.size;
    return 0;
}

int s3_uploader_write(struct s3_uploader *uploader, struct slice bytes, struct err *err)
{
    while (bytes.size && !err_is_set(&uploader->err)) {
        if (uploader->tags.count == S3_MOST_PARTS) {
            err_format_errno(&uploader->err, EFBIG, "%s", uploader->path);
            break;
        }
        struct spool *spool = filling_spool(uploader);
        uint64_t room = s3_part_size(s3_setup()->settings, uploader->tags.count) - spool->body.size;
        struct slice piece = { bytes.data, min_u64(bytes.size, room) };
        if (append(spool, piece, &uploader->err) == 0 && piece.size == room)
            start_sending(spool);
        bytes = slice_from(bytes, piece.size);
    }
    return err_forward(err, &uploader->err);
}

bool s3_uploader_holds_all(const struct s3_uploader *uploader, struct http_body *body)
{
    *body = uploader->spools[0].body;
    return !uploader->has_opener && !uploader->tags.count && !err_is_set(&uploader->err);
}

static void await_all(struct s3_uploader *uploader)
{
    for (size_t i = 0; i < SPOOLS; i++)
        await_spool(&uploader->spools[i]);
    if (uploader->has_opener)
        (void)pthread_join(uploader->opener, NULL);
    uploader->has_opener = false;
}

int s3_uploader_finish(struct s3_uploader *uploader, struct s3_parts *parts, struct err *err)
{
    struct spool *spool = filling_spool(uploader);
    if (!err_is_set(&uploader->err) && (spool->body.size || !uploader->tags.count))
        start_sending(spool);
    await_all(uploader);
    *parts = (struct s3_parts){ uploader->id, uploader->tags.items, uploader->tags.count,
                                uploader->size };
    return err_forward(err, &uploader->err);
}

void s3_uploader_free(struct s3_uploader *uploader, bool keep)
{
    uploader->cancelled = true;
    await_all(uploader);
    struct err ignored; /* a job's end tries again */
    if (!keep && uploader->id)
        (void)s3_upload_abort(uploader->path, uploader->id, &ignored);
    for (size_t i = 0; i < SPOOLS; i++)
        if (uploader->spools[i].body.fd >= 0)
            (void)close(uploader->spools[i].body.fd);
    VEC_EACH (tag, &uploader->tags)
        free(*tag);
    vec_free(&uploader->tags);
    free(uploader->id);
    free(uploader);
}
