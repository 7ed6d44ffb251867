#include "storage/s3/path.h"

#include <ctype.h>

#include "base/file.h"

#define UNRESERVED "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._"

struct slice s3_bucket(const char *path)
{
    const char *mark = strstr(path, "://"), *start = mark ? mark + strlen("://") : "";
    return (struct slice){ start, strcspn(start, "/") };
}

const char *s3_key(const char *path)
{
    struct slice bucket = s3_bucket(path);
    return bucket.data + bucket.size + (bucket.data[bucket.size] == '/');
}

char *s3_path_of_key(const char *path, const char *key, struct arena *arena)
{
    struct slice bucket = s3_bucket(path);
    return arena_printf(arena, "%.*s/%s", (int)(bucket.data + bucket.size - path), path, key);
}

static int check(const char *path, struct err *err)
{
    struct slice bucket = s3_bucket(path);
    if (memchr(bucket.data, ':', bucket.size) && strchr(bucket.data, '@'))
        return err_set(err, ERR_INVALID,
                       "an S3 path cannot hold credentials, as paths are shown; set "
                       "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY");
    if (!bucket.size || !isalnum((unsigned char)*bucket.data) ||
        strspn(bucket.data, UNRESERVED) != bucket.size)
        return err_set(err, ERR_INVALID,
                       "%s names no bucket: write s3://BUCKET/KEY, and give a host as "
                       "AWS_ENDPOINT_URL",
                       path);
    if (bucket.data[bucket.size] && !path_stays_inside(s3_key(path)))
        return err_set(err, ERR_INVALID,
                       "%s has a // or a part that is . or .., which on S3 is not the same key as "
                       "without it; weft takes no such key",
                       path);
    return 0;
}

char *s3_resolve(const char *path, struct arena *arena, struct err *err)
{
    const char *bucket = s3_bucket(path).data;
    size_t size = strlen(path);
    while (*bucket && path + size > bucket && path[size - 1] == '/')
        size--;
    char *resolved = arena_copy(arena, (struct slice){ path, size });
    return check(resolved, err) < 0 ? NULL : resolved;
}

static void append_encoded(struct buf *out, const char *text, const char *kept)
{
    for (; *text; text++)
        if (strchr(kept, *text))
            buf_append_byte(out, *text);
        else
            buf_printf(out, "%%%02X", (unsigned char)*text);
}

void s3_append_encoded_key(struct buf *out, const char *key)
{
    append_encoded(out, key, UNRESERVED "~/");
}

void s3_append_encoded_value(struct buf *out, const char *value)
{
    append_encoded(out, value, UNRESERVED "~");
}

bool s3_decode_key(char *key)
{
    for (const char *from = key;; key++, from++) {
        if (*from == '%' && isxdigit((unsigned char)from[1]) && isxdigit((unsigned char)from[2])) {
            *key = (char)strtol((char[]){ from[1], from[2], '\0' }, NULL, 16);
            from += 2;
            if (!*key)
                return false;
        } else if (!(*key = (char)(*from == '+' ? ' ' : *from))) {
            return true;
        }
    }
}
