/* Calls between simulated processes, as in net/rpc_client.h, rpc_server.h and state_link.h. A
 * request or reply may be lost, delayed or repeated. It may even reach a server's successor, which
 * TCP would not allow. */
#pragma once

#include "net/rpc.h"
#include "tests/sim/world.h"

/* `err` is NULL, or `reply` is. */
typedef void answer_fn(void *context, const void *reply, const struct err *err);

struct call {
    struct process *from;
    struct process *const *to; /* an address: whichever process is there */
    const ProtobufCMessage *message;
    answer_fn *on_answer;
    void *context;
    uint64_t patience_ms;
};

/* Copies the message. */
void call_start(struct call call);
bool can_reach(const struct machine *from, const struct machine *to);

struct request {
    struct process *server;
    const void *message;
    bool resumed, expired;

    struct exchange *exchange; /* NULL for a repeat, whose reply nobody reads */
    bool held, has_deadline, answered;
    uint64_t topic;
};

static inline bool request_is(const struct request *request,
                              const ProtobufCMessageDescriptor *descriptor)
{
    return ((const ProtobufCMessage *)request->message)->descriptor == descriptor;
}

/* A NULL reply is an empty one. */
void request_reply(struct request *request, const ProtobufCMessage *reply);
void request_finish(struct request *request, int rc, const struct err *err);
void request_hold(struct request *request, uint64_t topic);
void requests_wake(struct process *server, uint64_t topic);
void network_drop_requests(struct process *server);

/* link.c */

struct link {
    struct process *owner;
    const ProtobufCMessage *(*describe)(struct link *link, bool wait);
    /* With the answer to a long poll. */
    void (*answered)(struct link *link, const void *reply, const struct err *err);
    bool pushing, has_news;
};

void link_start(struct link *link);
void link_push(struct link *link);
