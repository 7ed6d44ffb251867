#include "storage/s3/multipart.h"

#include <errno.h>
#include <inttypes.h>

#include "storage/s3/parallel.h"
#include "storage/s3/path.h"

#define SMALLEST_PART (5 * MIB)
#define LARGEST_PART (5 * GIB)
#define PARTS_PER_SIZE 1000
#define COPIED_PART (64 * MIB)

uint64_t s3_part_size(const struct settings *settings, size_t index)
{
    uint64_t first = (uint64_t)settings_integer(settings, SETTING_S3_PART_SIZE);
    return min_u64(clamp_u64(first, SMALLEST_PART, LARGEST_PART) << (index / PARTS_PER_SIZE),
                   LARGEST_PART);
}

/* Frees the request. */
static char *result_of(struct s3_request *request, const char *element, struct err *err)
{
    char *result = NULL;
    if (s3_call(request, err) == 0) {
        const char *text = request->root ? xml_text(request->xml, element) : request->reply.version;
        if (*text)
            result = xstrdup(text);
        else
            err_format(err, ERR_IO, "%s: the store's reply has no %s", request->path, element);
    }
    s3_request_free(request);
    return result;
}

char *s3_upload_begin(const struct s3_target *target, bool *was_repeated, struct err *err)
{
    struct s3_request request = {
        .method = "POST", .query = "uploads=", .root = "InitiateMultipartUploadResult"
    };
    struct s3_target unconditional = *target; /* it is the completion that makes the object */
    unconditional.only_if_absent = false;
    s3_request_aim(&request, &unconditional);
    char *id = result_of(&request, "UploadId", err);
    *was_repeated = request.tries > 1;
    return id;
}

static struct s3_request upload_request(const char *method, const char *path, const char *id)
{
    struct s3_request request = { .method = method, .path = path };
    request.query = arena_printf(&request.arena, "uploadId=%s", s3_query_value(id, &request.arena));
    return request;
}

static struct s3_request part_request(const char *path, const char *id, size_t index)
{
    struct s3_request request = upload_request("PUT", path, id);
    request.query = arena_printf(&request.arena, "partNumber=%zu&%s", index + 1, request.query);
    return request;
}

char *s3_upload_part(const char *path, const char *id, size_t index, struct http_body body,
                     const atomic_bool *cancelled, struct err *err)
{
    struct s3_request request = part_request(path, id, index);
    request.body = body;
    request.cancelled = cancelled;
    return result_of(&request, "ETag", err);
}

int s3_upload_complete(const struct s3_target *target, const char *id, char *const *tags,
                       size_t count, struct err *err)
{
    struct buf body = { 0 };
    buf_printf(&body, "<CompleteMultipartUpload>");
    for (size_t i = 0; i < count; i++) {
        buf_printf(&body, "<Part><PartNumber>%zu</PartNumber>", i + 1);
        xml_append(&body, "ETag", tags[i]);
        buf_printf(&body, "</Part>");
    }
    buf_printf(&body, "</CompleteMultipartUpload>");
    struct s3_request request = upload_request("POST", target->path, id);
    request.headers[0] = target->only_if_absent ? S3_IF_ABSENT : NULL;
    request.body = s3_body(buf_slice(&body));
    request.root = "CompleteMultipartUploadResult";
    int rc = s3_call_to_make(&request, target, err);
    buf_free(&body);
    return rc;
}

int s3_upload_abort(const char *path, const char *id, struct err *err)
{
    struct s3_request request = upload_request("DELETE", path, id);
    return s3_call_and_free(&request, err) < 0 && err->sys_errno != ENOENT ? -1 : 0;
}

/* The key's own uploads sort before those of longer keys, so the first of those ends the search. */
int s3_upload_list(const char *path, s3_upload_ids *out, struct arena *arena, struct err *err)
{
    const char *key = s3_query_value(s3_key(path), arena), *after = NULL;
    int rc = 0;
    do {
        struct s3_request request = {
            .method = "GET", .path = path, .on_bucket = true, .root = "ListMultipartUploadsResult"
        };
        request.query =
            after ? arena_printf(arena,
                                 "encoding-type=url&key-marker=%s&prefix=%s&upload-id-marker=%s"
                                 "&uploads=",
                                 key, key, s3_query_value(after, arena))
                  : arena_printf(arena, "encoding-type=url&prefix=%s&uploads=", key);
        rc = s3_call(&request, err);
        bool is_encoded = strcmp(xml_text(request.xml, "EncodingType"), "url") == 0;
        after = NULL;
        for (struct xml *item = rc == 0 ? request.xml->first_child : NULL; item;
             item = item->next) {
            char *listed = xml_text(item, "Key");
            if (!*listed)
                continue;
            bool is_own = (!is_encoded || s3_decode_key(listed)) && !strcmp(listed, s3_key(path));
            after = is_own ? arena_strdup(arena, xml_text(item, "UploadId")) : NULL;
            if (is_own)
                vec_push(out, (char *)after);
        }
        if (strcmp(xml_text(request.xml, "IsTruncated"), "true") != 0)
            after = NULL;
        s3_request_free(&request);
    } while (after);
    return rc;
}

void s3_upload_abort_unused(const char *path)
{
    struct arena arena = { 0 };
    s3_upload_ids ids = { 0 };
    struct err ignored; /* they hold no data */
    (void)s3_upload_list(path, &ids, &arena, &ignored);
    VEC_EACH (id, &ids) {
        struct s3_request request = upload_request("GET", path, *id);
        request.root = "ListPartsResult";
        bool is_used = s3_call(&request, &ignored) < 0;
        for (const struct xml *item = is_used ? NULL : request.xml->first_child; item;
             item = item->next)
            is_used |= strcmp(item->name, "Part") == 0;
        s3_request_free(&request);
        if (!is_used)
            (void)s3_upload_abort(path, *id, &ignored);
    }
    vec_free(&ids);
    arena_free(&arena);
}

struct copy {
    const struct s3_object *from;
    const char *to;
    char *id, **tags;
    uint64_t part_size;
};

static int copy_part(void *context, size_t index, struct err *err)
{
    struct copy *copy = context;
    const struct s3_object *from = copy->from;
    struct s3_request request = part_request(copy->to, copy->id, index);
    struct buf source = { 0 };
    s3_append_encoded_key(&source, s3_bucket(from->path).data);
    uint64_t start = index * copy->part_size, end = min_u64(start + copy->part_size, from->size);
    request.headers[0] = arena_printf(&request.arena, "x-amz-copy-source: /%s", buf_text(&source));
    if (from->size > copy->part_size)
        request.headers[1] = arena_printf(
            &request.arena, "x-amz-copy-source-range: bytes=%" PRIu64 "-%" PRIu64, start, end - 1);
    if (from->version && *from->version)
        request.headers[2] =
            arena_printf(&request.arena, "x-amz-copy-source-if-match: %s", from->version);
    request.root = "CopyPartResult";
    buf_free(&source);
    if ((copy->tags[index] = result_of(&request, "ETag", err)))
        return 0;
    return err->sys_errno != EEXIST
               ? -1
               : err_set(err, ERR_INVALID, "%s changed while it was being copied", from->path);
}

/* Always in parts, as not every store honours If-None-Match on a whole object's copy. */
int s3_copy(const struct s3_object *from, const struct s3_target *to, struct err *err)
{
    if (!from->size)
        return s3_put(to, s3_body(SLICE_EMPTY), err);
    struct copy copy = { .from = from, .to = to->path };
    copy.part_size = max_u64(COPIED_PART, divide_up(from->size, S3_MOST_PARTS));
    size_t count = divide_up(from->size, copy.part_size);
    bool was_repeated;
    if (!(copy.id = s3_upload_begin(to, &was_repeated, err)))
        return -1;
    copy.tags = xcalloc(count, sizeof *copy.tags);
    int rc = parallel_each(count, copy_part, &copy, err) < 0
                 ? -1
                 : s3_upload_complete(to, copy.id, copy.tags, count, err);
    if (rc < 0)
        (void)s3_upload_abort(to->path, copy.id, &(struct err){ 0 });
    if (was_repeated)
        s3_upload_abort_unused(to->path);
    for (size_t i = 0; i < count; i++)
        free(copy.tags[i]);
    free(copy.tags);
    free(copy.id);
    return rc;
}
