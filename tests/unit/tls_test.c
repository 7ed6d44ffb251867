/* What OpenSSL leaves to its user: new keys, reasons for failures, and a key for each file. */
#include <errno.h>
#include <openssl/ssl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/socket.h>
#include <unistd.h>

#include "net/address.h"
#include "net/http_server.h"
#include "net/loop.h"
#include "net/rpc_client.h"
#include "net/tls.h"
#include "proto/master.pb-c.h"
#include "storage/history.h"
#include "tests/unit/support.h"

#define KEY_SECRET "what the server's key derives from"

static char body[100 * KIB];
static int listen_fd;
static atomic_uint handshakes, key_updates[2]; /* received, and sent */

static void count_message(int is_sent, int version, int type, const void *bytes, size_t size,
                          SSL *ssl, void *unused)
{
    (void)version, (void)ssl, (void)unused;
    int message = type == SSL3_RT_HANDSHAKE && size ? *(const uint8_t *)bytes : -1;
    handshakes += message == SSL3_MT_CLIENT_HELLO;
    key_updates[is_sent] += message == SSL3_MT_KEY_UPDATE;
}

static void send_body(struct evhttp_request *request, void *unused)
{
    (void)unused;
    http_reply(request, HTTP_OK, "text/plain", (struct slice){ body, sizeof body });
}

static void *serve(void *tls)
{
    struct event_base *loop = loop_new();
    http_serve(loop, listen_fd, tls, KIB, send_body, NULL);
    (void)event_base_dispatch(loop);
    return NULL;
}

START_TEST(both_ends_of_a_busy_connection_change_keys)
{
    struct err err;
    struct address bound;
    pthread_t thread;
    arc4random_buf(body, sizeof body);
    SSL_CTX *tls = tls_server_new(KEY_SECRET, &err);
    SSL_CTX_set_msg_callback(tls, count_message);
    ck_assert_ok(listen_fd = address_listen("127.0.0.1:0", &bound, &err), &err);
    ck_assert_int_eq(pthread_create(&thread, NULL, serve, tls), 0);

    struct rpc_peer peer = rpc_peer_of(bound.text, "any", KEY_SECRET);
    struct rpc_client *client = rpc_client_new(&peer);
    rpc_client_set_key_lifetime(client, 2 * sizeof body);
    Pb__Empty request = PB__EMPTY__INIT;
    static char reply[sizeof body];
    for (int call = 0; call < 7; call++) {
        ck_assert_ok(rpc_start(client, &request.base, &err), &err);
        ck_assert_ok(rpc_read(client, reply, sizeof reply, &err), &err);
        ck_assert_mem_eq(reply, body, sizeof body);
    }
    ck_assert_uint_eq(handshakes, 1);
    ck_assert_uint_eq(key_updates[0], 3);
    ck_assert_uint_eq(key_updates[1], 3);
    rpc_client_free(client);
}
END_TEST

static void check_handshake_fails(const char *answer, bool hangs_up, const char *reason)
{
    int ends[2];
    struct err err;
    ck_assert_int_eq(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends), 0);
    ck_assert_int_eq(write(ends[1], answer, strlen(answer)), strlen(answer));
    ck_assert(!hangs_up || shutdown(ends[1], SHUT_WR) == 0);
    struct public_key key = tls_public_key(KEY_SECRET);
    ck_assert_ptr_null(tls_connect(ends[0], &key, &(struct socket_wait){ 1, -1 }, &err));
    ck_assert_msg(strstr(err.text, reason), "%s", err.text);
    (void)close(ends[0]);
    (void)close(ends[1]);
}

START_TEST(a_failed_handshake_says_why)
{
    check_handshake_fails("", false, strerror(ETIMEDOUT));
    check_handshake_fails("", true, "the connection closed");
    check_handshake_fails("HTTP/1.1 400 Bad Request\r\n", false, "wrong version number");
}
END_TEST

/* A file's name is a hash that only the client has vouched for. */
START_TEST(files_of_one_name_in_two_jobs_share_no_key)
{
    char first[40] = "", second[40] = "", piece[19] = "";
    history_cipher(KEY_SECRET, "job_1_0001", "name", 0, first, sizeof first);
    history_cipher(KEY_SECRET, "job_1_0002", "name", 0, second, sizeof second);
    history_cipher(KEY_SECRET, "job_1_0001", "name", 21, piece, sizeof piece);
    ck_assert_mem_ne(first, second, sizeof first);
    ck_assert_mem_eq(first + 21, piece, sizeof piece);
}
END_TEST

SUITE("tls", both_ends_of_a_busy_connection_change_keys, a_failed_handshake_says_why,
      files_of_one_name_in_two_jobs_share_no_key)
