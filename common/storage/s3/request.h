/* A call to S3: repeated while it may yet succeed, and explained if it does not.
 *
 * A call whose reply was lost is made again, so its work may be done twice. A failure's `sys_errno`
 * is ENOENT for a missing key or upload (not for a missing bucket), EEXIST for a condition that did
 * not hold, and EACCES for a refusal by a store that knows the caller. */
#pragma once

#include "storage/s3/http.h"
#include "storage/s3/xml.h"

#define S3_IF_ABSENT "if-none-match: *"
#define S3_ENCRYPTION_HEADER "x-amz-server-side-encryption: "
#define S3_KMS_KEY_HEADER "x-amz-server-side-encryption-aws-kms-key-id: "

/* Takes an object's bytes as they come. After a broken connection only the rest is asked for. */
struct s3_range {
    uint64_t start, end; /* `start` moves on */
    const char *version; /* an object with another fails the call with EEXIST; may be empty */
    void (*take)(void *context, struct slice bytes);
    void *context;
};

/* Set the first group, of which all but `method` and `path` may be zero. */
struct s3_request {
    const char *method, *path;
    bool on_bucket;                /* then `path` only names the bucket, and is for messages */
    const char *query;             /* encoded, sorted by name, each name with its = */
    const char *headers[4];        /* any may be NULL; names are in lower case */
    const char *const *attributes; /* more of those, ended by NULL, and perhaps a content-type */
    bool makes_object;             /* it takes the bucket's encryption */
    bool needs_md5;
    struct http_body body;
    const char *root; /* the element that a successful reply has */
    struct s3_range *range;
    const atomic_bool *cancelled;
    struct buf *header_lines; /* gets the reply's */

    struct http_reply reply;
    struct xml *xml;
    unsigned tries;     /* also those that libcurl made by itself */
    const char *md5;    /* of the body, once that has been needed */
    struct arena arena; /* holds `xml`; also for the caller's strings */
};

int s3_call(struct s3_request *request, struct err *err);
void s3_request_free(struct s3_request *request);
/* Both of those. */
int s3_call_and_free(struct s3_request *request, struct err *err);

/* `value`, encoded for a query. */
const char *s3_query_value(const char *value, struct arena *arena) NEVER_NULL;

static inline struct http_body s3_body(struct slice bytes)
{
    return (struct http_body){ .data = bytes.data, .size = bytes.size };
}
