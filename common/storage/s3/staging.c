#include "storage/s3/staging.h"

#include <errno.h>

#include "base/file.h"
#include "base/message.h"
#include "storage/s3/path.h"

#define MOST_OUTPUT_KEY_BYTES 750 /* leaves room for the names in its staging place */

/* MinIO takes keys below an object, but then leaves them out of listings. */
static int check_no_object_above(const char *output, struct err *err)
{
    char *above = xstrdup(output);
    int rc = 0;
    for (char *slash; rc == 0 && (slash = strrchr(s3_key(above), '/'));) {
        struct http_reply reply;
        *slash = '\0';
        if (s3_head(above, &reply, err) == 0 && reply.length)
            rc = err_set(err, ERR_INVALID, "output %s: %s is an object, not a directory", output,
                         above);
    }
    free(above);
    return rc;
}

int s3_check_output(const char *output, struct err *err)
{
    if (strlen(s3_key(output)) > MOST_OUTPUT_KEY_BYTES)
        return err_set(err, ERR_INVALID, "output %.100s...: its key can have %d bytes", output,
                       MOST_OUTPUT_KEY_BYTES);
    struct storage_entry entry;
    if (storage_s3.inspect(output, &entry, err) < 0)
        return err->sys_errno == ENOENT ? check_no_object_above(output, err)
                                        : err_wrap(err, "output");
    return err_set(err, ERR_INVALID, "output %s already exists; %s", output,
                   *s3_key(output) ? "remove it or name another" : "name a new prefix in it");
}

char *s3_staging_path(const char *output, const char *job, struct arena *arena)
{
    const char *name = path_name(output);
    return arena_printf(arena, "%.*s.weft-%s-%08x/%s", (int)(name - output), output, job,
                        arc4random(), name);
}

int s3_staging_open(struct s3_staging *staging, const char *path, struct err *err)
{
    *staging = (struct s3_staging){ .path = path };
    char *parent = arena_strdup(&staging->arena, path), *name = strrchr(s3_key(parent), '/');
    if (name)
        *name++ = '\0';
    char *writer = (char *)path_name(parent);
    /* The path may have come from another process. */
    if (!name || !text_starts_with(writer, WRITER_PREFIX) || strpbrk(writer, "\r\n"))
        return err_set(err, ERR_INVALID, "%s is not a staging place", path);
    writer[-1] = '\0';
    staging->parent = parent;
    staging->writer = writer;
    staging->output = arena_printf(&staging->arena, "%s/%s", parent, name);
    return 0;
}

char *s3_staging_key(struct s3_staging *staging, const char *name)
{
    return arena_printf(&staging->arena, "%s/%s", staging->path, name);
}

char *s3_output_key(struct s3_staging *staging, const char *name)
{
    return arena_printf(&staging->arena, "%s/%s", staging->output, name);
}

int s3_prepare(const char *staging, struct err *err)
{
    char *marker = xasprintf("%s/" STAGING_MARKER, staging);
    int rc = s3_put(&(struct s3_target){ .path = marker }, s3_body(SLICE_EMPTY), err);
    free(marker);
    return rc < 0 ? err_wrap(err, "make a staging place beside the output") : 0;
}

/* Not a HEAD, whose refusal would come without a reason. */
int s3_staging_check(const char *staging, struct err *err)
{
    char *marker = xasprintf("%s/" STAGING_MARKER, staging);
    int rc = s3_call_and_free(&(struct s3_request){ .method = "GET", .path = marker }, err);
    free(marker);
    if (rc < 0 && err->sys_errno == ENOENT)
        err_format(err, ERR_NOT_FOUND,
                   "the staging place %s is gone, or this worker reaches another store at that "
                   "endpoint than the client does",
                   staging);
    return rc;
}

/* A container has one job, and the operations that depend on the place check it themselves. */
int s3_check_staging(const char *staging, struct err *err)
{
    static atomic_bool seen;
    if (!seen && s3_staging_check(staging, err) < 0)
        return -1;
    seen = true;
    return 0;
}

int s3_staging_put(const char *staging, const struct s3_target *target, struct slice bytes,
                   struct err *err)
{
    if (s3_put(target, s3_body(bytes), err) < 0)
        return -1;
    int rc = s3_staging_check(staging, err);
    if (rc < 0 && err->kind == ERR_NOT_FOUND)
        (void)s3_delete(target->path, &(struct err){ 0 });
    return rc;
}

struct s3_trace s3_trace_of(const char *name, struct arena *arena)
{
    struct s3_trace trace = { .kind = text_starts_with(name, "held/")     ? TRACE_HELD_NOTE
                                      : text_starts_with(name, "staged/") ? TRACE_STAGED_NOTE
                                                                          : TRACE_STAGED_FILE };
    const char *attempt = trace.kind == TRACE_STAGED_FILE ? name : strchr(name, '/') + 1;
    const char *slash = strchr(attempt, '/');
    if (!text_starts_with(attempt, "attempt_") || !slash || !path_stays_inside(slash + 1))
        return (struct s3_trace){ .kind = TRACE_OTHER };
    trace.attempt = arena_copy(arena, (struct slice){ attempt, (size_t)(slash - attempt) });
    trace.file = slash + 1;
    return trace;
}

void *s3_get_message(const char *path, const ProtobufCMessageDescriptor *descriptor,
                     struct arena *arena, struct err *err)
{
    struct buf bytes = { 0 };
    void *message = NULL;
    if (s3_get(path, &bytes, err) == 0 &&
        !(message = message_unpack(arena, descriptor, buf_slice(&bytes), err)))
        err_prefix(err, "%s", path);
    buf_free(&bytes);
    return message;
}
