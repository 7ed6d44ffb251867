#include "net/rpc_client.h"

#include <errno.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "net/address.h"
#include "proto/master.pb-c.h"

#define MAX_HEAD_BYTES (8 * KIB)
#define RETRY_PAUSE_MS 50
/* AES-GCM is good for some 360 GB under one key, and OpenSSL never changes one by itself. */
#define KEY_LIFETIME_BYTES (16 * GIB)

struct rpc_client {
    char *address, *token;
    struct public_key key;
    int fd;
    SSL *ssl;
    uint64_t key_bytes, key_lifetime; /* moved under the present keys; and the most */
    struct buf received;              /* read from the socket, not yet used */
    uint64_t body_left;
    bool timed_out;
    struct socket_wait wait;
    uint64_t patience_ms;
};

struct rpc_peer rpc_peer_of(const char *address, const char *token, const char *secret_text)
{
    struct rpc_peer peer = { .address = address, .token = token };
    if (!address_is_unix(address)) /* starting OpenSSL for nothing would cost milliseconds */
        peer.key = tls_public_key(secret_text);
    return peer;
}

struct rpc_peer rpc_peer_of_master(const char *address, const struct credential *credential)
{
    return (struct rpc_peer){ address, credential->token.text, credential->master_key };
}

struct rpc_client *rpc_client_new(const struct rpc_peer *peer)
{
    struct rpc_client *client = xmalloc(sizeof *client);
    *client = (struct rpc_client){
        .address = xstrdup(peer->address),
        .token = xstrdup(peer->token),
        .key = peer->key,
        .fd = -1,
        .key_lifetime = KEY_LIFETIME_BYTES,
        .wait = { RPC_TIMEOUT_MS, -1 },
    };
    return client;
}

void rpc_client_set_patience(struct rpc_client *client, uint64_t patience_ms)
{
    client->patience_ms = patience_ms;
}

void rpc_client_set_key_lifetime(struct rpc_client *client, uint64_t bytes)
{
    client->key_lifetime = bytes;
}

void rpc_client_cancel_on(struct rpc_client *client, int fd)
{
    client->wait.cancel_fd = fd;
}

static void disconnect(struct rpc_client *client)
{
    SSL_free(client->ssl);
    if (client->fd >= 0)
        (void)close(client->fd);
    client->ssl = NULL;
    client->fd = -1;
    client->received.size = client->body_left = client->key_bytes = 0;
}

void rpc_client_free(struct rpc_client *client)
{
    if (!client)
        return;
    disconnect(client);
    buf_free(&client->received);
    free(client->address);
    free(client->token);
    free(client);
}

static int connect_to_peer(struct rpc_client *client, struct err *err)
{
    client->fd = address_connect(client->address, &client->wait, err);
    if (client->fd < 0)
        return -1;
    if (address_is_unix(client->address) ||
        (client->ssl = tls_connect(client->fd, &client->key, &client->wait, err)))
        return 0;
    disconnect(client);
    return -1;
}

static bool await_peer(const struct rpc_client *client, bool sending, ssize_t moved)
{
    if (client->ssl)
        return tls_await(client->ssl, (int)moved, &client->wait);
    return errno == EAGAIN && socket_await(client->fd, sending ? POLLOUT : POLLIN, &client->wait);
}

/* Moves at least one byte in either direction, or drops the connection. */
static ssize_t transfer(struct rpc_client *client, bool sending, char *bytes, size_t size,
                        struct err *err)
{
    int limit = (int)min_u64(size, GIB);
    ssize_t moved;
    do {
        errno = 0;
        if (client->ssl) {
            ERR_clear_error(); /* SSL_get_error() would take another library's for this call's */
            moved = sending ? SSL_write(client->ssl, bytes, limit)
                            : SSL_read(client->ssl, bytes, limit);
        } else {
            moved = sending ? send(client->fd, bytes, (size_t)limit, MSG_NOSIGNAL)
                            : recv(client->fd, bytes, (size_t)limit, 0);
        }
    } while (moved <= 0 && await_peer(client, sending, moved));
    if (moved > 0) {
        client->key_bytes += (uint64_t)moved;
        return moved;
    }
    client->timed_out = errno == ETIMEDOUT || errno == ECANCELED;
    if (errno == ETIMEDOUT)
        err_format(err, ERR_NETWORK, "no answer for %d s", RPC_TIMEOUT_MS / 1000);
    else if (client->ssl)
        err_format(err, ERR_NETWORK, "%s", tls_failure());
    else
        err_format(err, ERR_NETWORK, "%s", errno ? strerror(errno) : "the connection closed");
    disconnect(client);
    return -1;
}

static int transfer_all(struct rpc_client *client, bool sending, char *bytes, size_t size,
                        struct err *err)
{
    for (ssize_t moved; size; bytes += moved, size -= (size_t)moved)
        if ((moved = transfer(client, sending, bytes, size, err)) < 0)
            return -1;
    return 0;
}

static int bad_reply(struct rpc_client *client, struct err *err)
{
    disconnect(client);
    return err_set(err, ERR_NETWORK, "its reply is not weft's");
}

int rpc_read(struct rpc_client *client, void *into, size_t size, struct err *err)
{
    if (size > client->body_left)
        return bad_reply(client, err);
    size_t buffered = min_u64(size, client->received.size);
    memcpy(into, buf_slice(&client->received).data, buffered);
    buf_consume(&client->received, buffered);
    client->body_left -= size;
    return transfer_all(client, false, (char *)into + buffered, size - buffered, err);
}

static uint64_t header_number(const char *head, const char *line_start)
{
    const char *found = strcasestr(head, line_start);
    return found ? strtoull(found + strlen(line_start), NULL, 10) : 0;
}

/* Returns the kind of error that the reply carries, which may be ERR_NONE, or -1. */
static int receive_head(struct rpc_client *client, struct err *err)
{
    struct buf *received = &client->received;
    char *end;
    while (!(end = strstr(buf_text(received), "\r\n\r\n"))) {
        if (received->size > MAX_HEAD_BYTES)
            return bad_reply(client, err);
        ssize_t got = transfer(client, false, buf_reserve(received, 4 * KIB), 4 * KIB, err);
        if (got < 0)
            return -1;
        received->size += (size_t)got;
    }
    *end = '\0';
    bool succeeded = text_starts_with(received->data, "HTTP/1.1 200 ");
    int kind = (int)(header_number(received->data, "\r\n" RPC_ERROR_HEADER ":") & 0xFF);
    client->body_left = header_number(received->data, "\r\nContent-Length:");
    buf_consume(received, (size_t)(end + 4 - received->data));
    return succeeded ? ERR_NONE : kind ? kind : ERR_INVALID;
}

static void add_request(struct buf *out, const struct rpc_client *client,
                        const ProtobufCMessage *request)
{
    buf_printf(out,
               "POST " RPC_PATH "%s HTTP/1.1\r\nHost: weft\r\nAuthorization: Bearer %s\r\n"
               "Content-Length: %zu\r\n\r\n",
               request->descriptor->short_name, client->token,
               protobuf_c_message_get_packed_size(request));
    message_pack(request, out);
}

static int send_and_receive(struct rpc_client *client, const struct buf *request, struct err *err)
{
    if (client->ssl && client->key_bytes >= client->key_lifetime &&
        SSL_key_update(client->ssl, SSL_KEY_UPDATE_REQUESTED))
        client->key_bytes = 0;
    if (transfer_all(client, true, request->data, request->size, err) < 0)
        return -1;
    return receive_head(client, err);
}

static int greet(struct rpc_client *client, struct err *err)
{
    struct buf greeting = { 0 };
    Pb__Empty empty = PB__EMPTY__INIT;
    add_request(&greeting, client, &empty.base);
    int kind = send_and_receive(client, &greeting, err);
    buf_free(&greeting);
    return kind;
}

static int exchange(struct rpc_client *client, const struct buf *request, struct err *err)
{
    bool is_first = client->fd < 0;
    if (is_first && connect_to_peer(client, err) < 0)
        return -1;
    int kind = is_first && request->size > RPC_MAX_FIRST_REQUEST_BYTES ? greet(client, err) : 0;
    return kind ? kind : send_and_receive(client, request, err);
}

int rpc_start(struct rpc_client *client, const ProtobufCMessage *request, struct err *err)
{
    const char *name = request->descriptor->short_name;
    size_t size = protobuf_c_message_get_packed_size(request);
    if (size > RPC_MAX_REQUEST_BYTES)
        return err_set(err, ERR_INVALID, "a %s message of %zu bytes is past the limit of %d MB",
                       name, size, (int)(RPC_MAX_REQUEST_BYTES / MIB));
    struct buf bytes = { 0 };
    add_request(&bytes, client, request);

    if (client->body_left)
        disconnect(client);
    bool was_kept = client->fd >= 0;
    int kind = exchange(client, &bytes, err);
    if (kind < 0 && was_kept && !client->timed_out) /* the server closes idle connections */
        kind = exchange(client, &bytes, err);
    buf_free(&bytes);
    if (kind <= 0)
        return kind;

    char text[sizeof err->text] = "";
    if (rpc_read(client, text, min_u64(client->body_left, sizeof text - 1), err) < 0)
        return -1;
    return err_set(err, kind, "%s", text);
}

/* Memory grows with the bytes that come, not with the length that is claimed. */
static int read_body(struct rpc_client *client, struct buf *body, struct err *err)
{
    if (client->body_left > RPC_MAX_REPLY_BYTES)
        return err_set(err, ERR_INVALID, "the reply is past the limit of %d MB",
                       (int)(RPC_MAX_REPLY_BYTES / MIB));
    for (size_t size; client->body_left; body->size += size) {
        size = min_u64(client->body_left, 2 * RPC_CHUNK_BYTES);
        if (rpc_read(client, buf_reserve(body, size), size, err) < 0)
            return -1;
    }
    return 0;
}

static void *call_once(struct rpc_client *client, const ProtobufCMessage *request,
                       const ProtobufCMessageDescriptor *reply, struct arena *arena,
                       struct err *err)
{
    if (rpc_start(client, request, err) < 0)
        return NULL;
    struct buf body = { 0 };
    void *message = read_body(client, &body, err) < 0
                        ? NULL
                        : message_unpack(arena, reply, buf_slice(&body), err);
    buf_free(&body);
    return message;
}

void *rpc_call(struct rpc_client *client, const ProtobufCMessage *request,
               const ProtobufCMessageDescriptor *reply, struct arena *arena, struct err *err)
{
    struct socket_wait pause = { RETRY_PAUSE_MS, client->wait.cancel_fd };
    for (uint64_t started = now_ms();;) {
        void *message = call_once(client, request, reply, arena, err);
        if (message || err->kind != ERR_NETWORK || now_ms() - started >= client->patience_ms ||
            (!socket_await(-1, 0, &pause) && errno == ECANCELED))
            return message;
    }
}

int rpc_send(struct rpc_client *client, const ProtobufCMessage *request, struct err *err)
{
    struct arena arena = { 0 };
    int rc = rpc_call(client, request, &pb__empty__descriptor, &arena, err) ? 0 : -1;
    arena_free(&arena);
    return rc;
}
