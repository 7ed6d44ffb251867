#include "storage/s3/objects.h"

#include <ctype.h>
#include <errno.h>
#include <openssl/evp.h>
#include <time.h>

#include "net/digest.h"
#include "storage/s3/parallel.h"
#include "storage/s3/path.h"

#define KEYS_PER_DELETE 1000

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
    if (target->writer)
        request->headers[0] =
            arena_printf(&request->arena, "x-amz-meta-weft-writer: %s", target->writer);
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

static const char *md5_header(struct slice body, struct arena *arena)
{
    unsigned char digest[EVP_MAX_MD_SIZE], text[2 * EVP_MAX_MD_SIZE];
    unsigned size;
    openssl_start();
    if (!EVP_Digest(body.data, body.size, digest, &size, EVP_md5(), NULL))
        abort();
    (void)EVP_EncodeBlock(text, digest, (int)size);
    return arena_printf(arena, "content-md5: %s", text);
}

static bool fits_in_xml(const char *key)
{
    while ((unsigned char)*key >= ' ')
        key++;
    return !*key;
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
        if (!fits_in_xml(object->path)) {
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
                                  .root = "DeleteResult" };
    request.headers[0] = md5_header(buf_slice(&body), &request.arena);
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
