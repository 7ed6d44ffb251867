/* What calls rely on in OpenSSL and protobuf-c. */
#include <openssl/err.h>
#include <pthread.h>

#include "base/clock.h"
#include "net/address.h"
#include "net/rpc_client.h"
#include "net/rpc_server.h"
#include "proto/master.pb-c.h"
#include "tests/unit/support.h"

#define KEY_SECRET "what the server's key derives from"
#define PIECES 3
#define PIECE_MS 25

static int listen_fd;

static int admit_anyone(void *owner, const char *token, struct caller *caller, struct err *err)
{
    (void)owner, (void)token, (void)err;
    *caller = (struct caller){ .role = ROLE_OPERATOR };
    return 0;
}

static bool fill_slowly(struct rpc_stream *stream, struct evbuffer *out)
{
    (void)stream;
    sleep_ms(PIECE_MS);
    return evbuffer_add(out, "x", 1) == 0;
}

static void close_nothing(struct rpc_stream *stream)
{
    (void)stream;
}

static void on_download(struct rpc_call *call)
{
    static struct rpc_stream stream = { fill_slowly, close_nothing };
    rpc_reply_stream(call, PIECES, &stream);
}

static void on_submit(struct rpc_call *call)
{
    rpc_reply(call, &((const Pb__Submit *)call->request)->submission->base);
}

static void *serve(void *unused)
{
    static const struct rpc_method methods[] = {
        { &pb__download__descriptor, ROLE_OPERATOR, on_download },
        { &pb__submit__descriptor, ROLE_OPERATOR, on_submit },
    };
    struct rpc_service service = { methods, COUNT_OF(methods), .authenticate = admit_anyone,
                                   .key_secret = KEY_SECRET };
    struct err err;
    struct event_base *loop = loop_new();
    ck_assert_ptr_nonnull(rpc_serve(loop, listen_fd, &service, &err));
    (void)event_base_dispatch(loop);
    return unused;
}

static struct rpc_client *start_server(void)
{
    struct address bound;
    struct err err;
    pthread_t thread;
    ck_assert_ok(listen_fd = address_listen("127.0.0.1:0", &bound, &err), &err);
    struct rpc_peer peer = rpc_peer_of(bound.text, "any", KEY_SECRET);
    ck_assert_int_eq(pthread_create(&thread, NULL, serve, NULL), 0);
    return rpc_client_new(&peer);
}

START_TEST(an_error_that_another_library_left_in_openssl_breaks_no_call)
{
    struct rpc_client *client = start_server();
    Pb__Download request = PB__DOWNLOAD__INIT;
    char reply[PIECES];
    struct err err;
    ck_assert_ok(rpc_start(client, &request.base, &err), &err);
    ERR_raise(ERR_LIB_USER, 1);
    ck_assert_ok(rpc_read(client, reply, PIECES, &err), &err);
    rpc_client_free(client);
}
END_TEST

START_TEST(a_server_keeps_no_unknown_field)
{
    struct rpc_client *client = start_server();
    struct arena arena = { 0 };
    struct err err;
    Pb__Submit request = PB__SUBMIT__INIT;
    Pb__Submission *job = request.submission = message_new(&arena, &pb__submission__descriptor);
    job->spec = message_new(&arena, &pb__resource__descriptor);
    message_append(&arena, job, files, job->spec);
    ProtobufCMessageUnknownField padding = { 999, PROTOBUF_C_WIRE_TYPE_32BIT, 4, (uint8_t *)"pad" };
    size_t plain_size = pb__submission__get_packed_size(job);
    job->base.unknown_fields = job->spec->base.unknown_fields = &padding;
    job->base.n_unknown_fields = job->spec->base.n_unknown_fields = 1;
    ck_assert_uint_gt(pb__submission__get_packed_size(job), plain_size);
    const Pb__Submission *echo =
        rpc_call(client, &request.base, job->base.descriptor, &arena, &err);
    ck_assert_msg(echo, "%s", err.text);
    ck_assert_uint_eq(pb__submission__get_packed_size(echo), plain_size);
    arena_free(&arena);
    rpc_client_free(client);
}
END_TEST

SUITE("rpc", an_error_that_another_library_left_in_openssl_breaks_no_call,
      a_server_keeps_no_unknown_field)
