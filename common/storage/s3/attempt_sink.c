/* An attempt's output file on S3. */
#include "base/message.h"
#include "storage/s3/staging.h"
#include "storage/s3/uploader.h"

struct attempt_sink {
    struct byte_sink sink;
    struct s3_staging staging;
    Pb__S3File file;
    bool is_staged;
    struct s3_target target, note;
    struct s3_uploader *uploader;
};

/* The note comes first, so that no upload is ever open on a key that the job's end overlooks. */
static char *begin(void *context, struct err *err)
{
    struct attempt_sink *own = context;
    bool was_repeated;
    if (s3_put(&own->note, s3_body(SLICE_EMPTY), err) < 0)
        return NULL;
    char *id = s3_upload_begin(&own->target, &was_repeated, err);
    if (!id || s3_staging_check(own->staging.path, err) == 0)
        return id;
    struct err ignored;
    if (err->kind == ERR_NOT_FOUND && s3_upload_abort(own->target.path, id, &ignored) == 0)
        (void)s3_delete(own->note.path, &ignored);
    free(id);
    return NULL;
}

static int sink_write(struct byte_sink *sink, struct slice bytes, struct err *err)
{
    return s3_uploader_write(CONTAINER_OF(sink, struct attempt_sink, sink)->uploader, bytes, err);
}

static int finish(struct attempt_sink *own, struct err *err)
{
    struct s3_parts parts;
    if (s3_uploader_finish(own->uploader, &parts, err) < 0)
        return -1;
    if (own->is_staged) /* discarding aborts it before it lists what there is to remove */
        return s3_upload_complete(&own->target, parts.id, parts.tags, parts.count, err);
    own->file.size = parts.size;
    own->file.upload_id = (char *)parts.id;
    own->file.part_tags = parts.tags;
    own->file.n_part_tags = parts.count;
    struct buf packed = { 0 };
    message_pack(&own->file.base, &packed);
    int rc = s3_staging_put(own->staging.path, &own->note, buf_slice(&packed), err);
    buf_free(&packed);
    return rc;
}

static int sink_close(struct byte_sink *sink, bool keep, struct err *err)
{
    struct attempt_sink *own = CONTAINER_OF(sink, struct attempt_sink, sink);
    int rc = keep ? finish(own, err) : 0;
    s3_uploader_free(own->uploader, keep && rc == 0);
    arena_free(&own->staging.arena);
    free(own);
    return rc;
}

struct byte_sink *s3_create(const char *staging, const char *attempt, const char *name,
                            bool may_feed_step, struct err *err)
{
    struct attempt_sink *own = xmalloc(sizeof *own);
    *own = (struct attempt_sink){ .sink = { sink_write, sink_close },
                                  .file = PB__S3_FILE__INIT,
                                  .is_staged = may_feed_step };
    struct arena *arena = &own->staging.arena;
    if (s3_staging_open(&own->staging, staging, err) < 0) {
        arena_free(arena);
        free(own);
        return NULL;
    }
    own->file.attempt = arena_strdup(arena, attempt);
    own->file.name = arena_strdup(arena, name);
    own->note.path = arena_printf(arena, "%s/%s/%s/%s", staging, may_feed_step ? "staged" : "held",
                                  attempt, name);
    own->target.path = may_feed_step ? arena_printf(arena, "%s/%s/%s", staging, attempt, name)
                                     : s3_output_key(&own->staging, name);
    own->target.writer = own->staging.writer;
    own->uploader = s3_uploader_new(own->target.path, begin, own);
    s3_uploader_begin(own->uploader);
    return &own->sink;
}
