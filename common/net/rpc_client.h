/* Blocking calls over one kept connection. One thread at a time.
 *
 * libevent 2.1's HTTP client cannot dial a Unix socket and reads 4 KB at a time, so this speaks the
 * little HTTP that weft's own server needs. */
#pragma once

#include "base/message.h"
#include "net/auth.h"
#include "net/rpc.h"

struct rpc_peer {
    const char *address;
    const char *token;
    struct public_key key; /* unused for a Unix socket */
};

/* The peer whose key derives from `secret_text`. Borrows `address` and `token`. */
struct rpc_peer rpc_peer_of(const char *address, const char *token, const char *secret_text);
/* Borrows both. */
struct rpc_peer rpc_peer_of_master(const char *address, const struct credential *credential);

struct rpc_client;

/* Copies what it needs, and connects on first use. */
struct rpc_client *rpc_client_new(const struct rpc_peer *peer) NEVER_NULL;
void rpc_client_free(struct rpc_client *client); /* accepts NULL */

/* Calls that get no answer are repeated for this long, so that the peer can restart. */
void rpc_client_set_patience(struct rpc_client *client, uint64_t patience_ms);
/* A connection gets new keys at the first call after this many bytes. The default is safe. */
void rpc_client_set_key_lifetime(struct rpc_client *client, uint64_t bytes);
/* Once `fd` is readable, calls fail at once, in whatever thread they wait. */
void rpc_client_cancel_on(struct rpc_client *client, int fd);

/* Returns the reply in `arena`, or NULL. ERR_NETWORK means that there was no answer. */
void *rpc_call(struct rpc_client *client, const ProtobufCMessage *request,
               const ProtobufCMessageDescriptor *reply, struct arena *arena, struct err *err);
/* For a call whose reply is empty. */
int rpc_send(struct rpc_client *client, const ProtobufCMessage *request, struct err *err);

/* For a reply that is a stream of bytes: start the call, then read exactly `size` at a time. The
 * connection is kept only if all of the reply was read. */
int rpc_start(struct rpc_client *client, const ProtobufCMessage *request, struct err *err);
int rpc_read(struct rpc_client *client, void *into, size_t size, struct err *err);
