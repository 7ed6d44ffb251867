#include "storage/s3/objects.h"

#include <ctype.h>
#include <errno.h>
#include <time.h>

#include "base/text.h"
#include "storage/s3/parallel.h"
#include "storage/s3/path.h"

#define KEYS_PER_DELETE 1000
#define WRITER_HEADER "x-amz-meta-weft-writer: "

/* In the form of a header's, which a listing's may lack. */
static const char *quoted(const char *tag, struct arena *arena)
{
    while (*tag && !isgraph((unsigned char)*tag))
        tag++;
    const char *quote = *tag && *tag != '"' ? "\"" : "";
    return arena_printf(arena, "%s%.*s%s", quote, (int)strcspn(tag, "\r\n"), tag, quote);
}

int64_t s3_time_ns(const char *text, const char *format)
{
    struct tm time = { 0 };
    return strptime(text, format, &time) ? (int64_t)((uint64_t)timegm(&time) * 1000000000) : 0;
}

static int take_page(const struct xml *page, const char *directory, s3_objects *out,
                     struct arena *arena, struct err *err)
{
    bool is_encoded = strcmp(xml_text(page, "EncodingType"), "url") == 0;
    const char *parent = s3_key(directory);
    size_t skipped = strlen(parent) + (*parent != '\0');
    for (const struct xml *item = page->first_child; item; item = item->next) {
        bool is_prefix = strcmp(item->name, "CommonPrefixes") == 0;
        if (!is_prefix && strcmp(item->name, "Contents") != 0)
            continue;
        char *key = xml_text(item, is_prefix ? "Prefix" : "Key");
        if (is_encoded && *key && !s3_decode_key(key))
            return err_set(err, ERR_INVALID, "the key after %s has a NUL in it; rename it",
                           s3_path_of_key(directory, key, arena));
        if (!text_starts_with(key, parent) || (skipped && key[skipped - 1] != '/'))
            return err_set(err, ERR_IO, "%s: the store listed %s, which is not in it", directory,
                           key);
        struct s3_object object = {
            .path = s3_path_of_key(directory, key, arena),
            .size = strtoull(xml_text(item, "Size"), NULL, 10),
            .modified_ns = s3_time_ns(xml_text(item, "LastModified"), "%Y-%m-%dT%T"),
            .version = quoted(xml_text(item, "ETag"), arena),
        };
        object.name = s3_key(object.path) + skipped;
        vec_push(out, object);
    }
    return 0;
}

static int compare_objects(const void *a, const void *b)
{
    return strcmp(((const struct s3_object *)a)->path, ((const struct s3_object *)b)->path);
}

/* Sets `*token` to that of the next page, or NULL. */
static int list_page(const struct s3_listing *listing, const char **token, s3_objects *out,
                     struct arena *arena, struct err *err)
{
    const char *parent = s3_key(listing->directory), *before = *token;
    struct s3_request request = {
        .method = "GET", .path = listing->directory, .on_bucket = true, .root = "ListBucketResult"
    };
    struct arena *scratch = &request.arena;
    const char *prefix = arena_printf(scratch, "%s%s%s", parent, *parent ? "/" : "",
                                      listing->start ? listing->start : "");
    request.query = arena_printf(
        scratch, "%s%s%s%sencoding-type=url&list-type=2&%sprefix=%s",
        before ? "continuation-token=" : "", before ? s3_query_value(before, scratch) : "",
        before ? "&" : "", listing->deep ? "" : "delimiter=%2F&",
        listing->first_only ? "max-keys=2&" : "", s3_query_value(prefix, scratch));
    *token = NULL;
    int rc = strlen(prefix) > S3_MOST_KEY_BYTES ? 0 : s3_call(&request, err);
    if (rc == 0 && request.xml)
        rc = take_page(request.xml, listing->directory, out, arena, err);
    if (rc == 0 && strcmp(xml_text(request.xml, "IsTruncated"), "true") == 0) {
        *token = arena_strdup(arena, xml_text(request.xml, "NextContinuationToken"));
        if (!**token || (before && strcmp(*token, before) == 0))
            rc = err_set(err, ERR_IO, "%s: the store's listing does not go on to its next page",
                         listing->directory);
    }
    s3_request_free(&request);
    return rc;
}

int s3_list(const struct s3_listing *listing, s3_objects *out, struct arena *arena, struct err *err)
{
    const char *token = NULL;
    do {
        if (list_page(listing, &token, out, arena, err) < 0)
            return -1;
    } while (token && !(listing->first_only && out->count));
    if (out->count)
        qsort(out->items, out->count, sizeof *out->items, compare_objects);
    return 0;
}

int s3_head(const char *path, struct http_reply *reply, struct err *err)
{
    struct s3_request request = { .method = "HEAD", .path = path };
    int rc = s3_call_and_free(&request, err);
    *reply = request.reply;
    return rc;
}

int s3_get(const char *path, struct buf *out, struct err *err)
{
    struct s3_request request = { .method = "GET", .path = path };
    int rc = s3_call(&request, err);
    if (rc == 0)
        buf_append(out, buf_slice(&request.reply.body));
    s3_request_free(&request);
    return rc;
}

/* Makes a reply's header one that can be signed. False if it has no value, which cannot be sent. */
static bool tidy_header(char *line, const char **header, struct arena *arena)
{
    char *name = strsep(&line, ":");
    struct buf tidy = { 0 };
    for (char *at = name; *at; at++)
        buf_append_byte(&tidy, (char)tolower((unsigned char)*at));
    buf_append_byte(&tidy, ':');
    for (const char *word; (word = strsep(&line, " \t\r"));)
        if (*word)
            buf_printf(&tidy, " %s", word);
    *header = arena_copy(arena, buf_slice(&tidy));
    buf_free(&tidy);
    return strlen(*header) > strlen(name) + 1;
}

static bool is_attribute(const char *header)
{
    static const char *const starts[] = { "cache-control:",    "content-disposition:",
                                          "content-encoding:", "content-language:",
                                          "content-type:",     "expires:",
                                          "x-amz-meta-" };
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (text_starts_with(header, starts[i]))
            return !text_starts_with(header, WRITER_HEADER);
    return false;
}

const char *const *s3_attributes_for_copy(const char *from, const char *to, struct arena *arena,
                                          struct err *err)
{
    const struct s3_bucket *bucket = s3_bucket_of(to, err);
    struct buf lines = { 0 };
    struct s3_request request = { .method = "HEAD", .path = from, .header_lines = &lines };
    int rc = bucket ? s3_call_and_free(&request, err) : -1;
    char *rest = arena_copy(arena, buf_slice(&lines));
    buf_free(&lines);
    if (rc < 0)
        return NULL;
    /* The bucket's own key may let more people read. Another bucket may have no use of this one. */
    bool keeps_key = !bucket->encryption && slice_equal(s3_bucket(from), s3_bucket(to));
    const char **attributes = arena_array(arena, const char *, strlen(rest) / 2 + 1);
    const char **next = attributes, *header;
    for (char *line; (line = strsep(&rest, "\n"));) {
        if (!tidy_header(line, &header, arena))
            continue;
        bool is_key = keeps_key && text_starts_with(header, S3_KMS_KEY_HEADER);
        if (is_key)
            *next++ = S3_ENCRYPTION_HEADER "aws:kms";
        if (is_key || is_attribute(header))
            *next++ = header;
    }
    return attributes;
}

struct id_text s3_new_writer(void)
{
    struct id_text writer;
    (void)snprintf(writer.text, sizeof writer.text, "%08x%08x", arc4random(), arc4random());
    return writer;
}

void s3_request_aim(struct s3_request *request, const struct s3_target *target)
{
    request->path = target->path;
    request->makes_object = true;
    request->attributes = target->attributes;
    if (target->writer)
        request->headers[0] = arena_printf(&request->arena, WRITER_HEADER "%s", target->writer);
    request->headers[1] = target->only_if_absent ? S3_IF_ABSENT : NULL;
}

int s3_is_written_by(const char *path, const char *writer, struct err *err)
{
    struct http_reply reply;
    if (s3_head(path, &reply, err) < 0)
        return err->sys_errno == ENOENT ? 0 : -1;
    return strcmp(reply.writer, writer) == 0;
}

int s3_call_to_make(struct s3_request *request, const struct s3_target *target, struct err *err)
{
    if (s3_call_and_free(request, err) == 0)
        return 0;
    if (!target->writer || (err->sys_errno != EEXIST && err->sys_errno != ENOENT))
        return -1;
    struct err refusal = *err;
    int is_made = s3_is_written_by(target->path, target->writer, err);
    if (is_made == 0)
        *err = refusal;
    return is_made > 0 ? 0 : -1;
}

int s3_put(const struct s3_target *target, struct http_body body, struct err *err)
{
    struct s3_request request = { .method = "PUT", .body = body };
    s3_request_aim(&request, target);
    return s3_call_to_make(&request, target, err);
}

int s3_delete(const char *path, struct err *err)
{
    struct s3_request request = { .method = "DELETE", .path = path };
    return s3_call_and_free(&request, err) < 0 && err->sys_errno != ENOENT ? -1 : 0;
}

/* A key that the reply lists has failed, and is tried by itself: that retries or explains. */
static int delete_again(const struct s3_object *batch, size_t count, const char *key,
                        struct err *err)
{
    for (const struct s3_object *object = batch; object < batch + count; object++)
        if (strcmp(s3_key(object->path), key) == 0)
            return s3_delete(object->path, err);
    return err_set(err, ERR_IO, "%s: the store failed to delete '%s', which it was not asked to",
                   batch->path, key);
}

static int delete_batch(void *context, size_t index, struct err *err)
{
    const s3_objects *objects = context;
    const struct s3_object *first = objects->items + index * KEYS_PER_DELETE;
    size_t count = min_u64(objects->count - index * KEYS_PER_DELETE, KEYS_PER_DELETE), listed = 0;
    struct buf body = { 0 };
    int rc = 0;
    buf_printf(&body, "<Delete><Quiet>true</Quiet>");
    for (const struct s3_object *object = first; rc == 0 && object < first + count; object++) {
        if (!xml_can_hold(object->path)) {
            rc = s3_delete(object->path, err);
            continue;
        }
        buf_printf(&body, "<Object>");
        xml_append(&body, "Key", s3_key(object->path));
        buf_printf(&body, "</Object>");
        listed++;
    }
    buf_printf(&body, "</Delete>");
    struct s3_request request = { .method = "POST",
                                  .path = first->path,
                                  .on_bucket = true,
                                  .query = "delete=",
                                  .body = s3_body(buf_slice(&body)),
                                  .needs_md5 = true,
                                  .root = "DeleteResult" };
    if (rc == 0 && listed)
        rc = s3_call(&request, err);
    for (const struct xml *item = request.xml ? request.xml->first_child : NULL; rc == 0 && item;
         item = item->next)
        if (strcmp(item->name, "Error") == 0)
            rc = delete_again(first, count, xml_text(item, "Key"), err);
    s3_request_free(&request);
    buf_free(&body);
    return rc;
}

int s3_delete_all(const s3_objects *objects, struct err *err)
{
    return parallel_each(divide_up(objects->count, KEYS_PER_DELETE), delete_batch, (void *)objects,
                         err);
}
