/* AWS Signature Version 4. libcurl 7.88 can sign too, but misorders headers of which one's name
 * begins another's, as those of a copy and of encryption do. */
#pragma once

#include <time.h>

#include "storage/s3/access.h"

#define MOST_HEADERS 24

struct signed_request {
    const char *method;
    const char *url;                   /* encoded as path.h does it, and its query sorted */
    const char *body_hash;             /* SHA-256, in hex */
    const char *headers[MOST_HEADERS]; /* each "name: value", with the name in lower case */
    size_t header_count;
};

/* Adds the headers that every request has, and Authorization unless the bucket is anonymous. */
void s3_sign(struct signed_request *request, const struct s3_bucket *bucket, const char *region,
             time_t now, struct arena *arena);

static inline void add_header(struct signed_request *request, const char *header)
{
    request->headers[request->header_count++] = header;
}
