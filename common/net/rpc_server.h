/* Serves calls on an event loop. Every call is authenticated before its message is read. */
#pragma once

#include <event2/buffer.h>

#include "base/message.h"
#include "net/auth.h"
#include "net/loop.h"
#include "net/rpc.h"

struct rpc_server;

struct rpc_call {
    void *owner;
    struct caller caller;
    const void *request; /* of the method's type */
    struct arena arena;  /* lasts until the call is answered */
    bool resumed;        /* the handler has seen this call before, and held it */
    bool expired;        /* it has been held long enough, and must be answered now */
};

struct rpc_method {
    const ProtobufCMessageDescriptor *request;
    /* Who may call. ROLE_JOB counts only if the request's `job` field, if any, is that job. */
    unsigned roles;
    /* Ends by replying, failing or holding. */
    void (*handle)(struct rpc_call *call);
};

/* Names a call after it has been answered. */
struct rpc_tag {
    uint64_t caller, sequence;
};

struct rpc_service {
    const struct rpc_method *methods;
    size_t method_count;
    void *owner;
    void (*hang_up)(void *owner, struct rpc_tag tag); /* for rpc_watch_caller() */
    /* Says who holds a token. A held call is asked about again each time that it resumes. */
    int (*authenticate)(void *owner, const char *token, struct caller *caller, struct err *err);
    /* If set, it has the last word on a call whose request has a `job` field. */
    int (*admit_to_job)(const struct rpc_call *call, const char *job, struct err *err);
    const char *key_secret; /* what the server's TLS key derives from */
};

/* Takes over the listening socket, and speaks TLS unless that is a Unix socket. The server lasts as
 * long as the process. */
struct rpc_server *rpc_serve(struct event_base *loop, int listen_fd,
                             const struct rpc_service *service, struct err *err);

/* Each of these frees the call. A NULL reply is an empty one. */
void rpc_reply(struct rpc_call *call, const ProtobufCMessage *reply);
void rpc_fail(struct rpc_call *call, const struct err *err);
/* An empty reply if `rc` is 0, else the error. */
void rpc_finish(struct rpc_call *call, int rc, const struct err *err);

/* Keeps the call until rpc_wake() names `topic`, or RPC_HOLD_MS after it arrived; then its handler
 * runs again. */
void rpc_hold(struct rpc_call *call, uint64_t topic);
/* The handlers run later, from the loop. */
void rpc_wake(struct rpc_server *server, uint64_t topic);
void rpc_wake_all(struct rpc_server *server);

/* When the call's connection closes, now or later, the service's `hang_up` gets its latest tag. */
void rpc_watch_caller(struct rpc_call *call, struct rpc_tag tag);

struct rpc_stream {
    /* Adds the next bytes. Returns false if it cannot, which drops the connection. */
    bool (*fill)(struct rpc_stream *stream, struct evbuffer *out);
    void (*close)(struct rpc_stream *stream);
};

/* Replies with `size` bytes, asking for more only as the caller takes them. The call's arena lasts
 * until the stream is closed. */
void rpc_reply_stream(struct rpc_call *call, uint64_t size, struct rpc_stream *stream);
