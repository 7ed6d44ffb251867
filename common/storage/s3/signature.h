/* AWS Signature Version 4. libcurl 7.88 can sign too, but misorders headers of which one's name
 * begins another's, as those of a copy and of encryption do. */
#pragma once

#include <time.h>

#include "base/vec.h"
#include "storage/s3/access.h"

struct signed_request {
    const char *method;
    const char *url;       /* encoded as path.h does it, and its query sorted */
    const char *body_hash; /* SHA-256, in hex */
    /* Each is "name: value", with the name in lower case and no run of blanks. Free the list. */
    VEC(const char *) headers;
};

/* Adds the headers that every request has, and Authorization unless the bucket is anonymous. */
void s3_sign(struct signed_request *request, const struct s3_bucket *bucket, const char *region,
             time_t now, struct arena *arena);

static inline void add_header(struct signed_request *request, const char *header)
{
    vec_push(&request->headers, header);
}
