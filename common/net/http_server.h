/* An evhttp server with the limits of connections.h, which lasts as long as the process. */
#pragma once

#include <event2/http.h>
#include <openssl/types.h>

#include "base/slice.h"

typedef void http_handler_fn(struct evhttp_request *request, void *context);

/* Takes over the listening socket. With `tls`, no request is served without it. */
void http_serve(struct event_base *loop, int listen_fd, SSL_CTX *tls, size_t max_body_bytes,
                http_handler_fn *handle, void *context);

/* The request's bearer token, or "". */
const char *http_bearer_token(struct evhttp_request *request);
void http_add_header(struct evhttp_request *request, const char *name, const char *value);
void http_reply(struct evhttp_request *request, int status, const char *content_type,
                struct slice body);
