/* Paths on S3. A resolved one is SCHEME://BUCKET or SCHEME://BUCKET/KEY, with the key as it is
 * stored: nothing in it is escaped. */
#pragma once

#include "base/arena.h"
#include "base/buf.h"

#define S3_MOST_KEY_BYTES 1024

/* Refuses a bad bucket name, and a key that file paths cannot tell from another. */
char *s3_resolve(const char *path, struct arena *arena, struct err *err);

/* Both point into a resolved path. A bucket's own key is empty. */
struct slice s3_bucket(const char *path);
const char *s3_key(const char *path) NEVER_NULL;
/* The path of another key in the same bucket. */
char *s3_path_of_key(const char *path, const char *key, struct arena *arena) NEVER_NULL;

/* Percent-encoding as a signature needs it: for a URL's path, and for a query's value. */
void s3_append_encoded_key(struct buf *out, const char *key);
void s3_append_encoded_value(struct buf *out, const char *value);
/* Undoes a listing's encoding, in place. False for a NUL, which no path can hold. */
bool s3_decode_key(char *key);
