#include "net/rpc_server.h"

#include <event2/bufferevent.h>
#include <inttypes.h>
#include <search.h>
#include <stdio.h>
#include <sys/queue.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/log.h"
#include "net/connections.h"
#include "net/http_server.h"
#include "net/tls.h"
#include "proto/master.pb-c.h"

#define TOPIC_BUCKETS 1021
#define WARNING_PERIOD_MS 10000
#define BINARY "application/octet-stream"

struct open_call {
    struct rpc_call call;
    struct rpc_server *server;
    const struct rpc_method *method;
    struct evhttp_request *http;
    struct event *deadline, *wake;
    bool held;
    uint64_t topic;
    LIST_ENTRY(open_call) neighbours;
    struct rpc_stream *stream;
    uint64_t stream_left;
};

struct watched_caller {
    struct evhttp_connection *connection;
    struct rpc_tag tag;
};

struct rpc_server {
    void *watched; /* a tree of those, by connection */
    struct event_base *loop;
    struct rpc_service service;
    uint64_t next_warning_at;
    LIST_HEAD(held_calls, open_call) held[TOPIC_BUCKETS];
};

static struct open_call *open_call_of(struct rpc_call *call)
{
    return CONTAINER_OF(call, struct open_call, call);
}

static void stop_holding(struct open_call *open)
{
    if (open->held)
        LIST_REMOVE(open, neighbours);
    open->held = false;
}

static int compare_connections(const void *a, const void *b)
{
    uintptr_t x = (uintptr_t)((const struct watched_caller *)a)->connection;
    uintptr_t y = (uintptr_t)((const struct watched_caller *)b)->connection;
    return (x > y) - (x < y);
}

static struct watched_caller *find_watched(const struct rpc_server *server,
                                           struct evhttp_connection *connection)
{
    struct watched_caller key = { .connection = connection };
    struct watched_caller *const *found = tfind(&key, &server->watched, compare_connections);
    return found ? *found : NULL;
}

void rpc_watch_caller(struct rpc_call *call, struct rpc_tag tag)
{
    struct open_call *open = open_call_of(call);
    struct evhttp_connection *connection = evhttp_request_get_connection(open->http);
    struct watched_caller *watched = find_watched(open->server, connection);
    if (!watched) {
        watched = xmalloc(sizeof *watched);
        watched->connection = connection;
        if (!tsearch(watched, &open->server->watched, compare_connections))
            abort();
    }
    watched->tag = tag;
}

static void on_caller_gone(struct evhttp_connection *connection, void *context)
{
    struct rpc_server *server = context;
    struct watched_caller *watched = find_watched(server, connection);
    if (!watched)
        return;
    (void)tdelete(watched, &server->watched, compare_connections);
    server->service.hang_up(server->service.owner, watched->tag);
    free(watched);
}

/* Returns the HTTP request, which is still to be answered or freed. */
static struct evhttp_request *close_call(struct open_call *open)
{
    struct evhttp_request *http = open->http;
    struct evhttp_connection *connection = evhttp_request_get_connection(http);
    if (connection)
        connection_on_close(connection, on_caller_gone, open->server);
    stop_holding(open);
    if (open->deadline) {
        event_free(open->deadline);
        event_free(open->wake);
    }
    if (open->stream)
        open->stream->close(open->stream);
    arena_free(&open->call.arena);
    free(open);
    return http;
}

void rpc_reply(struct rpc_call *call, const ProtobufCMessage *reply)
{
    struct buf body = { 0 };
    if (reply)
        message_pack(reply, &body);
    http_reply(close_call(open_call_of(call)), HTTP_OK, BINARY, buf_slice(&body));
    buf_free(&body);
}

void rpc_fail(struct rpc_call *call, const struct err *err)
{
    char kind[16];
    (void)snprintf(kind, sizeof kind, "%d", err->kind);
    int status = err->kind == ERR_DENIED      ? 401
                 : err->kind == ERR_NOT_FOUND ? HTTP_NOTFOUND
                 : err->kind == ERR_INVALID   ? HTTP_BADREQUEST
                 : err->kind == ERR_STALE     ? 409
                                              : HTTP_INTERNAL;
    struct evhttp_request *http = close_call(open_call_of(call));
    http_add_header(http, RPC_ERROR_HEADER, kind);
    http_reply(http, status, "text/plain", slice_of(err->text));
}

void rpc_finish(struct rpc_call *call, int rc, const struct err *err)
{
    if (rc < 0)
        rpc_fail(call, err);
    else
        rpc_reply(call, NULL);
}

static void on_connection_closed(struct evhttp_connection *connection, void *context)
{
    struct open_call *open = context;
    on_caller_gone(connection, open->server);
    struct evhttp_request *http = close_call(open);
    if (!evhttp_request_get_connection(http)) /* evhttp has left it to us */
        evhttp_request_free(http);
}

/* Whoever is refused loses the connection, and with it a worker its place in the cluster. */
static int authenticate(struct open_call *open, struct err *err)
{
    const struct rpc_service *service = &open->server->service;
    int rc = service->authenticate(service->owner, http_bearer_token(open->http),
                                   &open->call.caller, err);
    if (rc < 0)
        http_add_header(open->http, "Connection", "close");
    return rc;
}

static void on_resume(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    struct open_call *open = context;
    stop_holding(open);
    open->call.resumed = true;
    open->call.expired = (what & EV_TIMEOUT) != 0;
    struct err err;
    if (authenticate(open, &err) < 0)
        rpc_fail(&open->call, &err);
    else
        open->method->handle(&open->call);
}

/* evhttp stops reading while a request is open, and so would not see the caller leave. Its read
 * callback must not run, though: it exits the process on bytes that it does not expect. */
static void watch_connection(struct open_call *open)
{
    struct evhttp_connection *connection = evhttp_request_get_connection(open->http);
    struct bufferevent *socket = evhttp_connection_get_bufferevent(connection);
    bufferevent_data_cb on_write;
    bufferevent_event_cb on_event;
    void *context;
    bufferevent_getcb(socket, NULL, &on_write, &on_event, &context);
    bufferevent_setcb(socket, NULL, on_write, on_event, context);
    (void)bufferevent_enable(socket, EV_READ);
    connection_on_close(connection, on_connection_closed, open);
}

void rpc_hold(struct rpc_call *call, uint64_t topic)
{
    struct open_call *open = open_call_of(call);
    if (!open->deadline) {
        struct timeval hold = timeval_of_ms(RPC_HOLD_MS);
        open->deadline = evtimer_new(open->server->loop, on_resume, open);
        open->wake = event_new(open->server->loop, -1, 0, on_resume, open);
        if (!open->deadline || !open->wake || evtimer_add(open->deadline, &hold) < 0)
            abort();
        watch_connection(open);
    }
    open->held = true;
    open->topic = topic;
    LIST_INSERT_HEAD(&open->server->held[topic % TOPIC_BUCKETS], open, neighbours);
}

void rpc_wake(struct rpc_server *server, uint64_t topic)
{
    struct open_call *open;
    LIST_FOREACH (open, &server->held[topic % TOPIC_BUCKETS], neighbours)
        if (open->topic == topic)
            event_active(open->wake, EV_READ, 0);
}

void rpc_wake_all(struct rpc_server *server)
{
    struct open_call *open;
    for (size_t i = 0; i < TOPIC_BUCKETS; i++)
        LIST_FOREACH (open, &server->held[i], neighbours)
            event_active(open->wake, EV_READ, 0);
}

static void send_more(struct evhttp_connection *connection, void *context)
{
    struct open_call *open = context;
    if (open->stream_left == 0) {
        evhttp_send_reply_end(close_call(open));
        return;
    }
    struct evbuffer *bytes = evbuffer_new();
    if (bytes && open->stream->fill(open->stream, bytes)) {
        open->stream_left -= evbuffer_get_length(bytes);
        evhttp_send_reply_chunk_with_cb(open->http, bytes, send_more, open);
    } else { /* evhttp then sees the end of the connection, and cleans up */
        struct bufferevent *socket = evhttp_connection_get_bufferevent(connection);
        (void)shutdown(bufferevent_getfd(socket), SHUT_RDWR);
    }
    if (bytes)
        evbuffer_free(bytes);
}

void rpc_reply_stream(struct rpc_call *call, uint64_t size, struct rpc_stream *stream)
{
    struct open_call *open = open_call_of(call);
    open->stream = stream;
    open->stream_left = size;
    /* With a length, evhttp sends the pieces as they are rather than chunk-encoded. */
    http_add_header(open->http, "Content-Length", arena_printf(&call->arena, "%" PRIu64, size));
    http_add_header(open->http, "Content-Type", BINARY);
    evhttp_send_reply_start(open->http, HTTP_OK, NULL);
    watch_connection(open);
    send_more(evhttp_request_get_connection(open->http), open);
}

static void on_greeting(struct rpc_call *call)
{
    rpc_reply(call, NULL);
}

static const struct rpc_method *find_method(const struct rpc_service *service, const char *path)
{
    static const struct rpc_method greeting = { &pb__empty__descriptor, ~0U, on_greeting };
    if (!text_starts_with(path, RPC_PATH))
        return NULL;
    const char *name = path + strlen(RPC_PATH);
    for (size_t i = 0; i < service->method_count; i++)
        if (strcmp(name, service->methods[i].request->short_name) == 0)
            return &service->methods[i];
    return strcmp(name, greeting.request->short_name) == 0 ? &greeting : NULL;
}

/* 0 if the path is not a call's. */
static unsigned long version_in(const char *path)
{
    return text_starts_with(path, "/rpc/") ? strtoul(path + strlen("/rpc/"), NULL, 10) : 0;
}

/* It comes before the token, which another version may make differently. */
static int check_version(struct open_call *open, struct err *err)
{
    struct evhttp_request *http = open->http;
    unsigned long theirs = version_in(evhttp_request_get_uri(http)), ours = version_in(RPC_PATH);
    if (!theirs || theirs == ours)
        return 0;
    http_add_header(http, "Connection", "close");
    if (now_ms() >= open->server->next_warning_at) {
        open->server->next_warning_at = now_ms() + WARNING_PERIOD_MS;
        char *host = NULL;
        evhttp_connection_get_peer(evhttp_request_get_connection(http), &host, &(ev_uint16_t){ 0 });
        log_warn("refused a caller at %s that speaks version %lu of weft's protocol, not %lu", host,
                 theirs, ours);
    }
    return err_set(err, ERR_INVALID,
                   "the server speaks version %lu of weft's protocol and the caller version %lu; "
                   "run one version of weft everywhere",
                   ours, theirs);
}

static void trust(struct open_call *open)
{
    const struct caller *caller = &open->call.caller;
    bool runs_cluster = caller->role & (ROLE_OPERATOR | ROLE_WORKER);
    connection_trust(
        evhttp_request_get_connection(open->http), runs_cluster ? NULL : caller->subject,
        caller->role == ROLE_MONITOR ? RPC_MAX_FIRST_REQUEST_BYTES : RPC_MAX_REQUEST_BYTES);
}

static const char *job_named_in(const ProtobufCMessage *request)
{
    const ProtobufCFieldDescriptor *field =
        protobuf_c_message_descriptor_get_field_by_name(request->descriptor, "job");
    return field ? *(char *const *)((const char *)request + field->offset) : NULL;
}

static int admit(struct open_call *open, struct err *err)
{
    const struct rpc_service *service = &open->server->service;
    const struct caller *caller = &open->call.caller;
    if (check_version(open, err) < 0 || authenticate(open, err) < 0)
        return -1;
    trust(open);
    open->method = find_method(service, evhttp_request_get_uri(open->http));
    if (!open->method || evhttp_request_get_command(open->http) != EVHTTP_REQ_POST)
        return err_set(err, ERR_INVALID, "unknown call; run one version of weft everywhere");
    if (!(open->method->roles & caller->role))
        return err_set(err, ERR_DENIED, "a credential with the role %s does not allow this (%s)",
                       role_name(caller->role), open->method->request->short_name);

    struct evbuffer *body = evhttp_request_get_input_buffer(open->http);
    struct slice bytes = { (char *)evbuffer_pullup(body, -1), evbuffer_get_length(body) };
    ProtobufCMessage *request =
        message_unpack(&open->call.arena, open->method->request, bytes, err);
    if (!request)
        return -1;
    message_drop_unknown_fields(request);
    open->call.request = request;
    const char *job = job_named_in(request);
    if (job && caller->role == ROLE_JOB && strcmp(job, caller->subject) != 0)
        return err_set(err, ERR_DENIED, "the credential is for another job");
    return job && service->admit_to_job ? service->admit_to_job(&open->call, job, err) : 0;
}

static void on_request(struct evhttp_request *http, void *context)
{
    struct rpc_server *server = context;
    struct open_call *open = xmalloc(sizeof *open);
    *open =
        (struct open_call){ .call.owner = server->service.owner, .server = server, .http = http };
    struct err err;
    if (admit(open, &err) < 0)
        rpc_fail(&open->call, &err);
    else
        open->method->handle(&open->call);
}

struct rpc_server *rpc_serve(struct event_base *loop, int listen_fd,
                             const struct rpc_service *service, struct err *err)
{
    int family = AF_UNSPEC;
    (void)getsockopt(listen_fd, SOL_SOCKET, SO_DOMAIN, &family, &(socklen_t){ sizeof family });
    SSL_CTX *tls = NULL;
    if (family != AF_UNIX && !(tls = tls_server_new(service->key_secret, err)))
        return NULL;
    struct rpc_server *server = xcalloc(1, sizeof *server);
    server->loop = loop;
    server->service = *service;
    http_serve(loop, listen_fd, tls, RPC_MAX_FIRST_REQUEST_BYTES, on_request, server);
    return server;
}
