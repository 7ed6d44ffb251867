#include "storage/s3/request.h"

#include <errno.h>
#include <inttypes.h>
#include <openssl/evp.h>

#include "base/clock.h"
#include "base/file.h"
#include "net/digest.h"
#include "storage/s3/path.h"
#include "storage/s3/signature.h"

#define FIRST_PAUSE_MS 25
#define LONGEST_PAUSE_MS 5000
#define PAUSE_STEP_MS 50
#define LEAST_TRIES 3
#define MD5_BYTES 16
/* A store that has never answered is more likely misnamed than down, unless it answered the client
 * that submitted this job. */
#define FIRST_CONTACT_MS 1500
#define FIRST_CONTACT_IN_JOB_MS 15000

enum verdict {
    SUCCEEDED,
    FAILED,
    TRY_AGAIN,
    TRY_LONGER,
};

static const struct refusal {
    const char *codes;
    enum err_kind kind;
    int sys_errno;
    const char *advice;
} refusals[] = {
    { " NoSuchBucket ", ERR_INVALID, 0, "check the bucket's name and the endpoint" },
    { " NoSuchKey NoSuchUpload 404 ", ERR_NOT_FOUND, ENOENT, NULL },
    { " PreconditionFailed InvalidRange 412 416 ", ERR_INVALID, EEXIST, NULL },
    { " InvalidAccessKeyId ", ERR_DENIED, 0,
      "the store does not know this access key; check AWS_ACCESS_KEY_ID or the profile, and the "
      "endpoint" },
    { " SignatureDoesNotMatch ", ERR_DENIED, 0,
      "the secret key is wrong; check AWS_SECRET_ACCESS_KEY or the profile" },
    { " ExpiredToken InvalidToken InvalidTokenId TokenRefreshRequired ", ERR_DENIED, 0,
      "the session token is wrong or has expired; get one that lasts as long as the job" },
    { " RequestTimeTooSkewed ", ERR_DENIED, 0,
      "this host's clock is too far from the store's; set it right" },
    { " AccessDenied 403 ", ERR_DENIED, EACCES,
      "check the credentials, and what the bucket's policy allows them" },
    { " XMinioStorageFull XMinioAdminBucketQuotaExceeded QuotaExceeded 507 ", ERR_NO_SPACE, ENOSPC,
      NULL },
    { " InvalidObjectState ", ERR_INVALID, 0, "the object is archived; restore it first" },
    { " KeyTooLongError ", ERR_INVALID, ENAMETOOLONG, NULL },
    { " NotImplemented 501 ", ERR_INVALID, 0, NULL },
};

/* Besides these, any other status from 500 on, and any error in a reply that began as a success. */
static const char passing_errors[] =
    " RequestTimeout SlowDown OperationAborted ConditionalRequestConflict IncompleteBody BadDigest "
    "XAmzContentSHA256Mismatch 408 429 ";

const char *s3_query_value(const char *value, struct arena *arena)
{
    struct buf encoded = { 0 };
    s3_append_encoded_value(&encoded, value);
    const char *copy = arena_copy(arena, buf_slice(&encoded));
    buf_free(&encoded);
    return copy;
}

/* The store refuses a body that does not match its digest. */
static int digest_body(const struct s3_request *request, const EVP_MD *(*kind)(void),
                       struct digest *digest, struct err *err)
{
    const struct http_body *body = &request->body;
    openssl_start();
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    if (!context || !EVP_DigestInit(context, kind()))
        abort();
    char block[32 * KIB];
    ssize_t got = 1;
    if (body->data)
        (void)EVP_DigestUpdate(context, body->data, body->size);
    for (uint64_t at = 0; !body->data && got > 0 && at < body->size; at += (uint64_t)got)
        if ((got = file_read_at(body->fd, block, min_u64(sizeof block, body->size - at), at)) > 0)
            (void)EVP_DigestUpdate(context, block, (size_t)got);
    if (got <= 0)
        err_format_errno(err, got ? errno : EIO, "read back a part of %s", request->path);
    (void)EVP_DigestFinal(context, digest->bytes, NULL);
    EVP_MD_CTX_free(context);
    return got <= 0 ? -1 : 0;
}

static int add_md5_if_needed(struct s3_request *request, const struct s3_bucket *bucket,
                             struct err *err)
{
    bool is_needed =
        request->needs_md5 || (bucket->wants_md5 && strcmp(request->method, "PUT") == 0 &&
                               !request->root); /* a copy has no body */
    struct digest digest;
    unsigned char text[2 * MD5_BYTES];
    if (!is_needed || request->md5)
        return 0;
    if (digest_body(request, EVP_md5, &digest, err) < 0)
        return -1;
    (void)EVP_EncodeBlock(text, digest.bytes, MD5_BYTES);
    request->md5 = arena_printf(&request->arena, "content-md5: %s", text);
    return 0;
}

static void add_headers(struct signed_request *out, struct s3_request *request,
                        const struct s3_bucket *bucket)
{
    struct arena *arena = &request->arena;
    for (size_t i = 0; i < COUNT_OF(request->headers); i++)
        if (request->headers[i])
            add_header(out, request->headers[i]);
    if (request->md5)
        add_header(out, request->md5);
    bool needs_type = *request->method == 'P';
    for (const char *const *next = request->attributes; next && *next; next++) {
        needs_type &= !text_starts_with(*next, "content-type:");
        add_header(out, *next);
    }
    if (needs_type)
        add_header(out, request->root && request->body.size
                            ? "content-type: application/xml"
                            : "content-type: application/octet-stream");
    if (request->makes_object && bucket->encryption)
        add_header(out, arena_printf(arena, S3_ENCRYPTION_HEADER "%s", bucket->encryption));
    if (request->makes_object && bucket->encryption_key)
        add_header(out, arena_printf(arena, S3_KMS_KEY_HEADER "%s", bucket->encryption_key));
    const struct s3_range *range = request->range;
    if (range)
        add_header(out, arena_printf(arena, "range: bytes=%" PRIu64 "-%" PRIu64, range->start,
                                     range->end - 1));
    if (range && *range->version)
        add_header(out, arena_printf(arena, "if-match: %s", range->version));
}

struct arrival {
    struct s3_range *range;
    uint64_t asked_from;
    bool is_other_version;
};

static bool take_range(void *context, const struct http_reply *reply, struct slice bytes)
{
    struct arrival *arrival = context;
    struct s3_range *range = arrival->range;
    arrival->is_other_version =
        *range->version && *reply->version && strcmp(range->version, reply->version) != 0;
    if (arrival->is_other_version || reply->range_start != arrival->asked_from ||
        bytes.size > range->end - range->start)
        return false;
    range->take(range->context, bytes);
    range->start += bytes.size;
    return true;
}

static bool is_listed(const char *list, const char *word, struct arena *arena)
{
    return *word && strstr(list, arena_printf(arena, " %s ", word));
}

/* The store's own text is left out where credentials are at fault, as it may quote them. */
static enum verdict explain_refusal(struct s3_request *request, const char *code,
                                    const char *message, struct err *err)
{
    struct arena *arena = &request->arena;
    long status = request->reply.status;
    const char *number = arena_printf(arena, "%ld", status);
    const struct refusal *known = NULL;
    for (size_t i = 0; !known && i < COUNT_OF(refusals); i++)
        if (is_listed(refusals[i].codes, *code ? code : number, arena))
            known = &refusals[i];
    const char *detail = known && known->advice ? known->advice : message;
    err_format(err, known ? known->kind : ERR_IO, "it answered %ld %.80s%s%.300s", status, code,
               *detail ? ": " : "", detail);
    err->sys_errno = known ? known->sys_errno : 0;
    bool may_pass = status >= 500 || status / 100 == 2 || is_listed(passing_errors, code, arena) ||
                    is_listed(passing_errors, number, arena);
    return !known && may_pass ? TRY_AGAIN : FAILED;
}

static enum verdict judge_reply(struct s3_request *request, struct s3_bucket *bucket,
                                const char *signed_region, struct err *err)
{
    struct http_reply *reply = &request->reply;
    bool is_success = reply->status / 100 == 2;
    if (is_success && request->range && request->range->start < request->range->end) {
        err_format(err, ERR_IO, "the reply ended early");
        return TRY_AGAIN;
    }
    if (is_success && !request->root)
        return SUCCEEDED;
    if (!request->on_bucket || !is_success) /* a listing's keys must be exact */
        xml_blot_forbidden(&reply->body);
    request->xml = xml_parse(buf_slice(&reply->body), &request->arena, err);
    if (!request->xml && err->kind != ERR_CORRUPT)
        return FAILED;
    if (is_success && request->xml && strcmp(request->xml->name, request->root) == 0)
        return SUCCEEDED;
    const char *code = xml_text(request->xml, "Code"), *region = xml_text(request->xml, "Region");
    region = *reply->region ? reply->region : region;
    if ((reply->status == 301 || reply->status == 307 || reply->status == 400) && *region &&
        strcmp(region, signed_region) != 0) {
        err_format(err, ERR_INVALID,
                   "the bucket is in region %.64s, not %s; set AWS_REGION=%.64s, or "
                   "fs.s3a.bucket.%s.endpoint.region",
                   region, signed_region, region, bucket->name);
        return s3_bucket_move(bucket, region) ? TRY_AGAIN : FAILED;
    }
    const char *message = xml_text(request->xml, "Message");
    if (reply->status == 400 && !request->md5 && strcasestr(message, "Content-MD5")) {
        bucket->wants_md5 = true;
        (void)explain_refusal(request, code, message, err);
        return TRY_AGAIN;
    }
    if (*code || reply->status >= 500 || reply->status == 408 || reply->status == 429 ||
        (!is_success && strcmp(request->method, "HEAD") == 0))
        return explain_refusal(request, code, message, err);
    err_format(err, ERR_IO, "it answered %ld, but not as S3 does", reply->status);
    return is_success ? TRY_AGAIN : FAILED;
}

static enum verdict try_once(struct s3_request *request, struct s3_bucket *bucket, const char *hash,
                             uint64_t stall_ms, struct err *err)
{
    if (add_md5_if_needed(request, bucket, err) < 0)
        return FAILED;
    const char *signed_region = bucket->region;
    struct buf url = { 0 };
    s3_bucket_append_url(bucket, request->on_bucket ? "" : s3_key(request->path), &url);
    if (request->query)
        buf_printf(&url, "?%s", request->query);
    struct signed_request signed_request = { .method = request->method,
                                             .url = buf_text(&url),
                                             .body_hash = hash };
    add_headers(&signed_request, request, bucket);
    s3_sign(&signed_request, bucket, signed_region, time(NULL), &request->arena);
    add_header(&signed_request, NULL);
    struct arrival arrival = { request->range, request->range ? request->range->start : 0, false };
    struct http_exchange exchange = {
        .method = request->method,
        .url = buf_text(&url),
        .headers = signed_request.headers.items,
        .body = request->body,
        .stall_ms = stall_ms,
        .certificates = bucket->certificates,
        .take = request->range ? take_range : NULL,
        .context = &arrival,
        .cancelled = request->cancelled,
        .header_lines = request->header_lines,
    };
    buf_free(&request->reply.body);
    request->reply = (struct http_reply){ 0 };
    request->xml = NULL;
    enum http_outcome outcome = http_perform(&exchange, &request->reply, err);
    request->tries += (unsigned)max_u64(request->reply.sendings, 1);
    vec_free(&signed_request.headers);
    buf_free(&url);
    enum verdict verdict = outcome == HTTP_DONE ? judge_reply(request, bucket, signed_region, err)
                           : outcome == HTTP_BROKEN  ? TRY_AGAIN
                           : outcome == HTTP_STALLED ? TRY_LONGER
                                                     : FAILED;
    if (outcome == HTTP_ABANDONED)
        err_format(err, ERR_IO, "it sent other bytes than were asked for");
    if (arrival.is_other_version)
        err->sys_errno = EEXIST;
    if (verdict == SUCCEEDED || request->reply.status >= 500 || *xml_text(request->xml, "Code"))
        bucket->has_answered = true;
    return verdict;
}

/* Returns false if the request is cancelled meanwhile. */
static bool back_off(const struct s3_request *request, unsigned failures)
{
    uint64_t most = min_u64((uint64_t)FIRST_PAUSE_MS << min_u64(failures, 16), LONGEST_PAUSE_MS);
    uint64_t until = now_ms() + most / 4 + arc4random_uniform((uint32_t)(most - most / 4));
    for (uint64_t now; (now = now_ms()) < until; http_show_activity()) {
        if (request->cancelled && *request->cancelled)
            return false;
        sleep_ms(min_u64(until - now, PAUSE_STEP_MS));
    }
    return true;
}

static uint64_t patience_ms(const struct s3_bucket *bucket)
{
    const struct s3_setup *setup = s3_setup();
    uint64_t usual = (uint64_t)settings_integer(setup->settings, SETTING_S3_PATIENCE);
    uint64_t at_first = setup->access_file ? FIRST_CONTACT_IN_JOB_MS : FIRST_CONTACT_MS;
    return bucket->has_answered ? usual : min_u64(usual, at_first);
}

static int add_context(const struct s3_request *request, const struct s3_bucket *bucket,
                       struct err *err)
{
    if (err->sys_errno == ENOENT)
        return err_sys(err, ENOENT, "%s", request->path);
    struct buf store = { 0 };
    s3_bucket_append_url(bucket, NULL, &store);
    if (!bucket->has_answered && err->kind == ERR_IO)
        buf_printf(&store, " (check AWS_ENDPOINT_URL or %s, with its http:// or https://)",
                   setting_name(SETTING_S3_ENDPOINT));
    if (request->tries > 1)
        buf_printf(&store, ", tried %u times", request->tries);
    err_prefix(err, "%s: the store at %s", request->path, buf_text(&store));
    buf_free(&store);
    return -1;
}

int s3_call(struct s3_request *request, struct err *err)
{
    if (!request->on_bucket && strlen(s3_key(request->path)) > S3_MOST_KEY_BYTES)
        return err_sys(err, ENAMETOOLONG, "%.200s... (a key can have %d bytes)", request->path,
                       S3_MOST_KEY_BYTES);
    struct s3_bucket *bucket = s3_bucket_of(request->path, err);
    struct digest digest;
    if (!bucket || digest_body(request, EVP_sha256, &digest, err) < 0)
        return -1;
    struct digest_text hash = digest_to_text(digest);
    uint64_t stall_ms = (uint64_t)settings_integer(s3_setup()->settings, SETTING_S3_STALL);
    uint64_t failing_since = now_ms();
    for (unsigned failures = 0;; failures++) {
        uint64_t reached = request->range ? request->range->start : 0;
        enum verdict verdict = try_once(request, bucket, hash.text, stall_ms, err);
        if (verdict == SUCCEEDED ||
            (request->range && request->range->start == request->range->end))
            return 0;
        if (request->range && request->range->start > reached) {
            failures = 0;
            failing_since = now_ms();
        } else if (verdict == TRY_LONGER) {
            stall_ms *= 2;
        }
        bool is_spent = failures + 1 >= LEAST_TRIES - (verdict == TRY_LONGER) &&
                        now_ms() - failing_since >= patience_ms(bucket);
        if (verdict == FAILED || is_spent || !back_off(request, failures))
            return add_context(request, bucket, err);
    }
}

void s3_request_free(struct s3_request *request)
{
    buf_free(&request->reply.body);
    arena_free(&request->arena);
}

int s3_call_and_free(struct s3_request *request, struct err *err)
{
    int rc = s3_call(request, err);
    s3_request_free(request);
    return rc;
}
