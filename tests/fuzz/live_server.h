/* Requests to a server in this process, on a Unix socket. Its loop runs only inside these
 * functions, so an input always takes the same course. */
#pragma once

#include "base/message.h"
#include "net/loop.h"
#include "tests/fuzz/fuzz.h"

struct live_server {
    struct event_base *loop;
    const char *address;
    VEC(int) held;
};

struct live_reply {
    int status; /* 0 if the request is being held */
    struct slice head, body;
};

/* `head` lacks only the length and the empty line. */
struct live_reply live_ask(struct live_server *server, const char *head, struct slice body);
struct live_reply live_post(struct live_server *server, const char *method, const char *token,
                            struct slice body);
/* Returns NULL if the call fails, or is held. */
void *live_call(struct live_server *server, const ProtobufCMessage *request,
                const ProtobufCMessageDescriptor *reply, const char *token);
/* Closes the connections of requests that were held. */
void live_hang_up(struct live_server *server);
