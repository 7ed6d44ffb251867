#include "storage/s3/signature.h"

#include "net/digest.h"

#define ALGORITHM "AWS4-HMAC-SHA256"

static struct slice name_of(const char *header)
{
    return (struct slice){ header, strcspn(header, ":") };
}

static int compare_headers(const void *a, const void *b)
{
    return slice_compare(name_of(*(const char *const *)a), name_of(*(const char *const *)b));
}

/* Leaves the headers' names in `names`. */
static struct digest_text hash_request(struct signed_request *request, const char *target,
                                       struct buf *names)
{
    qsort(request->headers.items, request->headers.count, sizeof(char *), compare_headers);
    const char *query = strchrnul(target, '?');
    struct buf text = { 0 };
    buf_printf(&text, "%s\n%.*s\n%s\n", request->method, (int)(query - target), target,
               query + (*query == '?'));
    for (size_t i = 0; i < request->headers.count; i++) {
        struct slice name = name_of(request->headers.items[i]);
        buf_printf(names, "%s%.*s", i ? ";" : "", (int)name.size, name.data);
        buf_printf(&text, "%.*s:%s\n", (int)name.size, name.data,
                   name.data + name.size + strlen(": "));
    }
    buf_printf(&text, "\n%s\n%s", buf_text(names), request->body_hash);
    struct hasher *hasher = hasher_new();
    hasher_add(hasher, buf_slice(&text));
    buf_free(&text);
    return hasher_finish(hasher);
}

void s3_sign(struct signed_request *request, const struct s3_bucket *bucket, const char *region,
             time_t now, struct arena *arena)
{
    const char *host = strstr(request->url, "://") + strlen("://"), *target = strchrnul(host, '/');
    char stamp[sizeof "20130524T000000Z"];
    (void)strftime(stamp, sizeof stamp, "%Y%m%dT%H%M%SZ", gmtime_r(&now, &(struct tm){ 0 }));
    add_header(request, arena_printf(arena, "host: %.*s", (int)(target - host), host));
    add_header(request, arena_printf(arena, "x-amz-content-sha256: %s", request->body_hash));
    if (!bucket->key_id)
        return;
    add_header(request, arena_printf(arena, "x-amz-date: %s", stamp));
    if (bucket->session_token)
        add_header(request, arena_printf(arena, "x-amz-security-token: %s", bucket->session_token));

    struct buf names = { 0 };
    const char *day = arena_printf(arena, "%.8s", stamp);
    const char *scope = arena_printf(arena, "%s/%s/s3/aws4_request", day, region);
    const char *statement = arena_printf(arena, ALGORITHM "\n%s\n%s\n%s", stamp, scope,
                                         hash_request(request, target, &names).text);
    const char *later_links[] = { region, "s3", "aws4_request", statement };
    struct digest key =
        digest_hmac(slice_of(arena_printf(arena, "AWS4%s", bucket->secret_key)), day);
    for (size_t i = 0; i < COUNT_OF(later_links); i++)
        key = digest_hmac((struct slice){ (const char *)key.bytes, DIGEST_SIZE }, later_links[i]);
    add_header(request,
               arena_printf(arena,
                            "authorization: " ALGORITHM
                            " Credential=%s/%s, SignedHeaders=%s, Signature=%s",
                            bucket->key_id, scope, buf_text(&names), digest_to_text(key).text));
    buf_free(&names);
}
