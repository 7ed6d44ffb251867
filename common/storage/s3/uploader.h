/* Sends a stream of bytes as the parts of an upload, while the stream goes on. Parts wait in
 * unnamed scratch files, so memory does not grow with their size. One thread writes. */
#pragma once

#include "storage/s3/multipart.h"

struct s3_uploader;

/* Gives the upload's id, to free, or NULL. Called once, on another thread. */
typedef char *s3_begin_fn(void *context, struct err *err);

/* Valid until the uploader is freed. */
struct s3_parts {
    const char *id; /* NULL if it has not begun */
    char **tags;
    size_t count;
    uint64_t size;
};

/* Borrows `path`. The upload begins when its first part is full, unless that is asked for sooner.
 */
struct s3_uploader *s3_uploader_new(const char *path, s3_begin_fn *begin, void *context) NEVER_NULL;
void s3_uploader_begin(struct s3_uploader *uploader);
int s3_uploader_write(struct s3_uploader *uploader, struct slice bytes, struct err *err);
/* If the upload has not begun: true, and all that was written. */
bool s3_uploader_holds_all(const struct s3_uploader *uploader, struct http_body *body);
/* Sends the last part, and waits for all. */
int s3_uploader_finish(struct s3_uploader *uploader, struct s3_parts *parts, struct err *err);
/* Without `keep`, aborts the upload. */
void s3_uploader_free(struct s3_uploader *uploader, bool keep);
