#include "net/http_server.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/bufferevent_ssl.h>
#include <openssl/ssl.h>

#include "net/connections.h"

#define IDLE_SECONDS 60
#define MAX_SINGLE_WRITE MIB

struct http_server {
    SSL_CTX *tls;
    struct connections *connections;
    http_handler_fn *handle;
    void *context;
};

static struct bufferevent *open_connection(struct event_base *loop, void *context)
{
    const struct http_server *server = context;
    struct bufferevent *connection;
    if (server->tls) {
        SSL *ssl = SSL_new(server->tls);
        connection = ssl ? bufferevent_openssl_socket_new(loop, -1, ssl, BUFFEREVENT_SSL_ACCEPTING,
                                                          BEV_OPT_CLOSE_ON_FREE)
                         : NULL;
    } else {
        connection = bufferevent_socket_new(loop, -1, BEV_OPT_CLOSE_ON_FREE);
    }
    if (!connection)
        abort(); /* given NULL, evhttp would serve plain text */
    (void)bufferevent_set_max_single_write(connection, MAX_SINGLE_WRITE);
    connections_add(server->connections, connection);
    return connection;
}

/* evhttp reads no body of a HEAD, nor of most encodings, and would take it for the next request.
 * A proxy would then give that one's reply to someone else. */
static bool may_have_unread_body(struct evhttp_request *request)
{
    const struct evkeyvalq *headers = evhttp_request_get_input_headers(request);
    return evhttp_find_header(headers, "Transfer-Encoding") ||
           (evhttp_request_get_command(request) == EVHTTP_REQ_HEAD &&
            evhttp_find_header(headers, "Content-Length"));
}

static void on_request(struct evhttp_request *request, void *context)
{
    const struct http_server *server = context;
    connection_note_request(evhttp_request_get_connection(request));
    if (may_have_unread_body(request))
        http_add_header(request, "Connection", "close");
    server->handle(request, server->context);
}

void http_serve(struct event_base *loop, int listen_fd, SSL_CTX *tls, size_t max_body_bytes,
                http_handler_fn *handle, void *context)
{
    struct evhttp *http = evhttp_new(loop);
    struct evhttp_bound_socket *bound =
        http ? evhttp_accept_socket_with_handle(http, listen_fd) : NULL;
    if (!bound)
        abort();
    struct evconnlistener *listener = evhttp_bound_socket_get_listener(bound);
    struct http_server *server = xmalloc(sizeof *server);
    *server = (struct http_server){ tls, connections_new(loop, listener, max_body_bytes), handle,
                                    context };
    evhttp_set_bevcb(http, open_connection, server);
    evhttp_set_gencb(http, on_request, server);
    evhttp_set_max_headers_size(http, HTTP_MAX_HEADER_BYTES);
    evhttp_set_max_body_size(http, (ev_ssize_t)max_body_bytes);
    evhttp_set_timeout(http, IDLE_SECONDS);
}

const char *http_bearer_token(struct evhttp_request *request)
{
    static const char scheme[] = "Bearer ";
    const char *value =
        evhttp_find_header(evhttp_request_get_input_headers(request), "Authorization");
    return value && strncasecmp(value, scheme, strlen(scheme)) == 0 ? value + strlen(scheme) : "";
}

void http_add_header(struct evhttp_request *request, const char *name, const char *value)
{
    (void)evhttp_add_header(evhttp_request_get_output_headers(request), name, value);
}

void http_reply(struct evhttp_request *request, int status, const char *content_type,
                struct slice body)
{
    http_add_header(request, "Content-Type", content_type);
    /* evhttp gives HTTP/1.0 no length, and ends TLS without notice, which looks like a cut reply.
     */
    char length[24];
    (void)snprintf(length, sizeof length, "%zu", body.size);
    http_add_header(request, "Content-Length", length);
    if (evhttp_request_get_command(request) == EVHTTP_REQ_HEAD) /* evhttp would send it */
        body = SLICE_EMPTY;
    if (evbuffer_add(evhttp_request_get_output_buffer(request), body.data, body.size) < 0)
        abort(); /* an empty body would pass for an empty list */
    evhttp_send_reply(request, status, NULL, NULL);
}
