/* How this process reaches each bucket, worked out once from what s3_configure() was given. */
#pragma once

#include <stdatomic.h>

#include "storage/s3/s3.h"

struct s3_bucket {
    const char *name;
    const char *scheme, *host; /* `host` may have a port and a path; NULL for Amazon's own */
    bool path_style;
    const char *_Atomic region;
    bool region_is_given; /* otherwise the store's word for it is taken */
    const char *key_id, *secret_key, *session_token; /* NULL for anonymous requests */
    const char *encryption, *encryption_key;         /* may be NULL */
    struct slice certificates;                       /* empty for the system's */
    atomic_bool has_answered;
    atomic_bool
        wants_md5; /* of what is put, as under Object Lock; it is too slow to send unasked */
};

/* Lives as long as the process. */
struct s3_bucket *s3_bucket_of(const char *path, struct err *err);
/* Takes the store's word for the region. Returns false if one is given. */
bool s3_bucket_move(struct s3_bucket *bucket, const char *region);
/* Appends the store's URL; with `key`, that of the key in this bucket. */
void s3_bucket_append_url(const struct s3_bucket *bucket, const char *key, struct buf *out);

/* Its `settings` are never NULL. */
const struct s3_setup *s3_setup(void) NEVER_NULL;
