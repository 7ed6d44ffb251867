#include "storage/s3/http.h"

#define CURL_DISABLE_TYPECHECK /* its macros would hide the functions' names */
#include <curl/curl.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/library.h"
#include "base/text.h"
#include "net/digest.h"

#define CONNECT_TIMEOUT_MS 3000
#define MOST_REPLY_BYTES GIB
#define TRANSFER_BUFFER_BYTES (256 * KIB)

#define FUNCTIONS(X)                                                                               \
    X(curl_global_init)                                                                            \
    X(curl_easy_init)                                                                              \
    X(curl_share_init)                                                                             \
    X(curl_share_setopt)                                                                           \
    X(curl_easy_cleanup)                                                                           \
    X(curl_easy_setopt)                                                                            \
    X(curl_easy_perform) X(curl_easy_strerror) X(curl_slist_append) X(curl_slist_free_all)
LAZY_LIBRARY(curl, "libcurl.so.4", FUNCTIONS)

#define SET(handle, option, value) (void)(curl.curl_easy_setopt)(handle, CURLOPT_##option, value)

/* Each share keeps connections, and serves one request at a time. A request has a new handle, as
 * libcurl before 8.1 uses freed memory if a reused one gets a reply whose first header is folded.
 */
static struct {
    pthread_mutex_t lock;
    pid_t owner;
    VEC(CURLSH *) idle;
} pool = { .lock = PTHREAD_MUTEX_INITIALIZER };

static atomic_uint activity;

struct transfer {
    const struct http_exchange *exchange;
    struct http_reply *reply;
    uint64_t sent;
    uint64_t moved, moved_at;
    enum http_outcome stopped_for;
};

void http_show_activity(void)
{
    activity++;
}

unsigned http_activity(void)
{
    return activity;
}

static CURLSH *new_share(void)
{
    static const curl_lock_data kept[] = { CURL_LOCK_DATA_CONNECT, CURL_LOCK_DATA_DNS,
                                           CURL_LOCK_DATA_SSL_SESSION };
    CURLSH *share = curl.curl_share_init();
    if (!share)
        abort();
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        (void)(curl.curl_share_setopt)(share, CURLSHOPT_SHARE, kept[i]);
    return share;
}

static CURLSH *take_share(void)
{
    (void)pthread_mutex_lock(&pool.lock);
    if (!pool.owner) {
        openssl_start();
        (void)curl.curl_global_init(CURL_GLOBAL_DEFAULT);
    }
    if (pool.owner != getpid()) /* after a fork, those connections are the parent's */
        pool.idle.count = 0;
    pool.owner = getpid();
    CURLSH *share = pool.idle.count ? pool.idle.items[--pool.idle.count] : new_share();
    (void)pthread_mutex_unlock(&pool.lock);
    return share;
}

static void return_share(CURLSH *share)
{
    (void)pthread_mutex_lock(&pool.lock);
    vec_push(&pool.idle, share);
    (void)pthread_mutex_unlock(&pool.lock);
}

static void take_header(struct http_reply *reply, const char *name, const char *value)
{
    const struct {
        const char *name;
        char *text;
        size_t size;
    } texts[] = {
        { "ETag", reply->version, sizeof reply->version },
        { "x-amz-meta-weft-writer", reply->writer, sizeof reply->writer },
        { "x-amz-bucket-region", reply->region, sizeof reply->region },
        { "Last-Modified", reply->modified, sizeof reply->modified },
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (strcasecmp(name, texts[i].name) == 0)
            (void)snprintf(texts[i].text, texts[i].size, "%s", value);
    if (strcasecmp(name, "Content-Length") == 0)
        reply->length = strtoull(value, NULL, 10);
    if (strcasecmp(name, "Content-Range") == 0)
        reply->range_start = strtoull(value + strcspn(value, "0123456789"), NULL, 10);
}

static size_t on_header(const char *data, size_t one, size_t size, void *context)
{
    struct transfer *transfer = context;
    struct buf *lines = transfer->exchange->header_lines;
    char line[256], *value = line;
    (void)snprintf(line, sizeof line, "%.*s", (int)size, data);
    bool is_first = text_starts_with(line, "HTTP/");
    if (lines && is_first)
        lines->size = 0;
    else if (lines)
        buf_append(lines, (struct slice){ data, size });
    const char *name = strsep(&value, is_first ? " " : ":");
    if (value && is_first)
        transfer->reply->status = strtol(value, NULL, 10);
    else if (value)
        take_header(transfer->reply, name, text_trim(value));
    return one * size;
}

static size_t on_body(const char *data, size_t one, size_t size, void *context)
{
    struct transfer *transfer = context;
    const struct http_exchange *exchange = transfer->exchange;
    struct http_reply *reply = transfer->reply;
    struct slice bytes = { data, one * size };
    if (!exchange->take || reply->status / 100 != 2) {
        buf_append(&reply->body, bytes);
        if (reply->body.size > MOST_REPLY_BYTES)
            transfer->stopped_for = HTTP_HOPELESS;
    } else if (!exchange->take(exchange->context, reply, bytes)) {
        transfer->stopped_for = HTTP_ABANDONED;
    }
    return transfer->stopped_for ? 0 : bytes.size;
}

static size_t on_send(char *into, size_t one, size_t capacity, void *context)
{
    struct transfer *transfer = context;
    const struct http_body *body = &transfer->exchange->body;
    size_t size = min_u64(one * capacity, body->size - transfer->sent);
    if (body->data)
        memcpy(into, body->data + transfer->sent, size);
    else if (size && file_read_at(body->fd, into, size, transfer->sent) != (ssize_t)size)
        return CURL_READFUNC_ABORT;
    transfer->sent += size;
    return size;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): libcurl sets the type */
static int on_sending(void *reply, char *to_address, char *from_address, int to_port, int from_port)
{
    (void)to_address;
    (void)from_address;
    (void)to_port;
    (void)from_port;
    ((struct http_reply *)reply)->sendings++;
    return CURL_PREREQFUNC_OK;
}

static int on_rewind(void *context, curl_off_t offset, int origin)
{
    (void)origin;
    struct transfer *transfer = context;
    transfer->sent = (uint64_t)offset;
    return CURL_SEEKFUNC_OK;
}

static int on_progress(void *context, curl_off_t to_receive, curl_off_t received,
                       curl_off_t to_send, curl_off_t sent)
{
    (void)to_receive;
    (void)to_send;
    struct transfer *transfer = context;
    const struct http_exchange *exchange = transfer->exchange;
    uint64_t now = now_ms(), moved = (uint64_t)(received + sent);
    http_show_activity();
    if (moved != transfer->moved) {
        transfer->moved = moved;
        transfer->moved_at = now;
    }
    if (exchange->cancelled && *exchange->cancelled)
        transfer->stopped_for = HTTP_ABANDONED;
    else if (now - transfer->moved_at > exchange->stall_ms)
        transfer->stopped_for = HTTP_STALLED;
    return transfer->stopped_for != HTTP_DONE;
}

static void set_trust(CURL *handle, struct slice certificates)
{
    struct curl_blob pem = { (void *)certificates.data, certificates.size, CURL_BLOB_NOCOPY };
    SET(handle, CAINFO_BLOB, &pem);
    SET(handle, CAPATH, NULL);
}

static void set_transfer(CURL *handle, struct transfer *transfer)
{
    const struct http_exchange *exchange = transfer->exchange;
    SET(handle, URL, exchange->url);
    SET(handle, PATH_AS_IS, 1L);
    SET(handle, NOSIGNAL, 1L);
    SET(handle, USERAGENT, "weft");
    SET(handle, HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    SET(handle, SUPPRESS_CONNECT_HEADERS, 1L);
    SET(handle, CONNECTTIMEOUT_MS, (long)max_u64(CONNECT_TIMEOUT_MS, exchange->stall_ms / 3));
    SET(handle, BUFFERSIZE, (long)TRANSFER_BUFFER_BYTES);
    SET(handle, UPLOAD_BUFFERSIZE, (long)TRANSFER_BUFFER_BYTES);
    SET(handle, PREREQFUNCTION, on_sending);
    SET(handle, PREREQDATA, transfer->reply);
    SET(handle, HEADERFUNCTION, on_header);
    SET(handle, HEADERDATA, transfer);
    SET(handle, WRITEFUNCTION, on_body);
    SET(handle, WRITEDATA, transfer);
    SET(handle, XFERINFOFUNCTION, on_progress);
    SET(handle, XFERINFODATA, transfer);
    SET(handle, NOPROGRESS, 0L);
    SET(handle, CUSTOMREQUEST, exchange->method);
    SET(handle, NOBODY, (long)(strcmp(exchange->method, "HEAD") == 0));
    if (*exchange->method != 'P')
        return;
    SET(handle, POST, 1L);
    SET(handle, POSTFIELDSIZE_LARGE, (curl_off_t)exchange->body.size);
    SET(handle, READFUNCTION, on_send);
    SET(handle, READDATA, transfer);
    SET(handle, SEEKFUNCTION, on_rewind);
    SET(handle, SEEKDATA, transfer);
}

static enum http_outcome judge(const struct transfer *transfer, CURLcode code, const char *detail,
                               struct err *err)
{
    if (code == CURLE_OK)
        return HTTP_DONE;
    if (transfer->stopped_for == HTTP_STALLED) {
        err_format(err, ERR_IO, "nothing moved for %g s",
                   (double)transfer->exchange->stall_ms / 1000);
        return HTTP_STALLED;
    }
    if (text_starts_with(detail, "Unsupported proxy")) { /* and then its URL, password and all */
        err_format(err, ERR_INVALID,
                   "http_proxy, https_proxy or all_proxy is not like http://HOST:PORT");
        return HTTP_HOPELESS;
    }
    bool is_untrusted = code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE;
    err_format(err, ERR_IO, "%s%s", *detail ? detail : curl.curl_easy_strerror(code),
               is_untrusted ? "; AWS_CA_BUNDLE names the certificates to trust" : "");
    if (is_untrusted || code == CURLE_URL_MALFORMAT)
        return HTTP_HOPELESS;
    return transfer->stopped_for ? transfer->stopped_for : HTTP_BROKEN;
}

enum http_outcome http_perform(const struct http_exchange *exchange, struct http_reply *reply,
                               struct err *err)
{
    if (curl_load(err) < 0)
        return HTTP_HOPELESS;
    struct transfer transfer = { .exchange = exchange, .reply = reply, .moved_at = now_ms() };
    struct curl_slist *headers = NULL;
    for (const char *const *header = exchange->headers; *header; header++)
        if (!(headers = curl.curl_slist_append(headers, *header)))
            abort();
    char detail[CURL_ERROR_SIZE] = "";
    CURLSH *share = take_share();
    CURL *handle = curl.curl_easy_init();
    if (!handle)
        abort();
    SET(handle, SHARE, share);
    SET(handle, ERRORBUFFER, detail);
    SET(handle, HTTPHEADER, headers);
    if (exchange->certificates.size)
        set_trust(handle, exchange->certificates);
    set_transfer(handle, &transfer);
    CURLcode code = curl.curl_easy_perform(handle);
    curl.curl_easy_cleanup(handle);
    return_share(share);
    curl.curl_slist_free_all(headers);
    return judge(&transfer, code, detail, err);
}
