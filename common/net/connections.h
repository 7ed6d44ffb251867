/* Keeps callers from using up an HTTP listener's descriptors and memory.
 *
 * A connection starts as a stranger's. It may send little, has a few seconds for its first request,
 * and gives way to newer ones once there are too many. Once it has shown a credential it counts
 * towards its caller's party, and if parties hold too many in all, the largest loses its idlest.
 * All of this runs on the listener's loop. */
#pragma once

#include <event2/http.h>

#include "base/mem.h"

#define HTTP_MAX_HEADER_BYTES (16 * KIB)

struct connections;

/* It lasts as long as the process. */
struct connections *connections_new(struct event_base *loop, struct evconnlistener *listener,
                                    size_t max_body_bytes) NEVER_NULL;
/* For a socket that has just been accepted, and that evhttp is about to take over. */
void connections_add(struct connections *all, struct bufferevent *socket);
void connection_note_request(struct evhttp_connection *connection);

/* The caller has proved who it is. Connections with a NULL `party` never give way. */
void connection_trust(struct evhttp_connection *connection, const char *party,
                      size_t max_body_bytes);

typedef void connection_closed_fn(struct evhttp_connection *connection, void *context);
/* Use this in place of evhttp_connection_set_closecb(). A later call replaces an earlier one. */
void connection_on_close(struct evhttp_connection *connection, connection_closed_fn *closed,
                         void *context);
