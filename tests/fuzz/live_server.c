#include "tests/fuzz/live_server.h"

#include <unistd.h>

#include "net/address.h"
#include "net/rpc.h"

#define READ_SIZE (16 * KIB)

static void serve(const struct live_server *server)
{
    for (size_t i = 0; i < 4; i++) /* to accept, read, write and close */
        REQUIRE(event_base_loop(server->loop, EVLOOP_NONBLOCK) >= 0);
}

static struct live_reply parse_reply(struct slice bytes)
{
    const char *end = memmem(bytes.data, bytes.size, "\r\n\r\n", 4);
    REQUIRE(end && slice_starts_with(bytes, "HTTP/1."));
    struct slice head = { bytes.data, (size_t)(end - bytes.data) + 4 };
    return (struct live_reply){ (int)strtol(head.data + strlen("HTTP/1.1 "), NULL, 10), head,
                                slice_from(bytes, head.size) };
}

struct live_reply live_ask(struct live_server *server, const char *head, struct slice body)
{
    struct err err;
    int fd = address_connect(server->address, &(struct socket_wait){ 0, -1 }, &err);
    REQUIRE_OK(fd, &err);
    struct buf bytes = { 0 };
    buf_printf(&bytes, "%sContent-Length: %zu\r\n\r\n", head, body.size);
    buf_append(&bytes, body);
    REQUIRE(write(fd, bytes.data, bytes.size) == (ssize_t)bytes.size);
    bytes.size = 0;
    for (ssize_t got = READ_SIZE; got == READ_SIZE; bytes.size += got > 0 ? (size_t)got : 0) {
        serve(server);
        got = read(fd, buf_reserve(&bytes, READ_SIZE), READ_SIZE);
    }
    struct slice reply = fuzz_keep(&bytes);
    if (!reply.size) {
        vec_push(&server->held, fd);
        return (struct live_reply){ 0 };
    }
    (void)close(fd);
    return parse_reply(reply);
}

struct live_reply live_post(struct live_server *server, const char *method, const char *token,
                            struct slice body)
{
    const char *head = arena_printf(
        &fuzz_arena, "POST " RPC_PATH "%s HTTP/1.1\r\nAuthorization: Bearer %s\r\n", method, token);
    return live_ask(server, head, body);
}

void *live_call(struct live_server *server, const ProtobufCMessage *request,
                const ProtobufCMessageDescriptor *reply, const char *token)
{
    struct buf body = { 0 };
    message_pack(request, &body);
    struct live_reply answer =
        live_post(server, request->descriptor->short_name, token, fuzz_keep(&body));
    if (answer.status != 200)
        return NULL;
    struct err err;
    void *message = message_unpack(&fuzz_arena, reply, answer.body, &err);
    REQUIRE(message);
    return message;
}

void live_hang_up(struct live_server *server)
{
    VEC_EACH (fd, &server->held)
        (void)close(*fd);
    vec_free(&server->held);
    serve(server);
}
