/* Keeps the master and a worker or AppMaster in step, over two connections. One always has a long
 * poll open, for news from the master. The other carries news to it, without waiting for that poll.
 * Both send the owner's whole state, so it does not matter which arrives first. */
#pragma once

#include "net/loop.h"
#include "net/rpc_client.h"

/* The functions run on the loop. */
struct state_link_owner {
    void *context;
    const ProtobufCMessageDescriptor *reply;
    /* The request, in `arena`. It is copied at once, so it may point into the owner's state. */
    const ProtobufCMessage *(*describe)(void *context, bool wait, struct arena *arena);
    /* The reply is valid only during the call. */
    void (*apply)(void *context, const void *reply);
    /* The link tries again after a pause. */
    void (*failed)(void *context, const struct err *err);
};

struct state_link;

/* It lasts as long as the process. */
struct state_link *state_link_start(struct event_base *loop, const struct rpc_peer *master,
                                    const struct state_link_owner *owner) NEVER_NULL;
/* Has each connection rest this long after a request, for a state that is large. */
void state_link_set_pace(struct state_link *link, uint64_t pace_ms);
/* Sends the state soon. Many calls in a row make one request. */
void state_link_push(struct state_link *link);
