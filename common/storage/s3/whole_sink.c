/* An object that appears when its sink is closed. */
#include <errno.h>

#include "storage/s3/files.h"
#include "storage/s3/uploader.h"

struct whole_sink {
    struct byte_sink sink;
    char *path;
    struct id_text writer;
    struct s3_target target;
    struct s3_uploader *uploader;
    bool begin_was_repeated;
};

static char *begin(void *context, struct err *err)
{
    struct whole_sink *own = context;
    return s3_upload_begin(&own->target, &own->begin_was_repeated, err);
}

static int sink_write(struct byte_sink *sink, struct slice bytes, struct err *err)
{
    return s3_uploader_write(CONTAINER_OF(sink, struct whole_sink, sink)->uploader, bytes, err);
}

static int finish(struct whole_sink *own, struct err *err)
{
    struct http_body all;
    struct s3_parts parts;
    if (s3_uploader_holds_all(own->uploader, &all))
        return s3_put(&own->target, all, err);
    if (s3_uploader_finish(own->uploader, &parts, err) < 0)
        return -1;
    return s3_upload_complete(&own->target, parts.id, parts.tags, parts.count, err);
}

static int sink_close(struct byte_sink *sink, bool keep, struct err *err)
{
    struct whole_sink *own = CONTAINER_OF(sink, struct whole_sink, sink);
    int rc = keep ? finish(own, err) : 0;
    if (rc < 0 && err->sys_errno == EEXIST)
        err_format_errno(err, EEXIST, "%s", own->path);
    s3_uploader_free(own->uploader, keep && rc == 0);
    if (own->begin_was_repeated)
        s3_upload_abort_unused(own->path);
    free(own->path);
    free(own);
    return rc;
}

struct byte_sink *s3_write_whole(const struct write_request *request, const char *const *attributes)
{
    struct whole_sink *own = xmalloc(sizeof *own);
    *own = (struct whole_sink){ .sink = { sink_write, sink_close },
                                .path = xstrdup(request->path),
                                .writer = s3_new_writer() };
    own->target = (struct s3_target){ own->path, own->writer.text, !request->replace, attributes };
    own->uploader = s3_uploader_new(own->path, begin, own);
    return &own->sink;
}
