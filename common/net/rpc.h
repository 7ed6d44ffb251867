/* What both ends of a call agree on.
 *
 * A call is an HTTP POST of one protobuf message to RPC_PATH plus the message's name, with a bearer
 * token. Status 200 carries the reply. Any other carries an error's text, and its kind in a header.
 * Every call may be repeated. */
#pragma once

#include "base/mem.h"

/* The number is the protocol's version. Raise it when an older weft would misread a call. */
#define RPC_PATH "/rpc/1/"
#define RPC_ERROR_HEADER "Weft-Error"
/* No more is read from a connection that has yet to show a credential. A caller with more to say
 * first sends an Empty message, which any credential may. */
#define RPC_MAX_FIRST_REQUEST_BYTES (64 * KIB)
#define RPC_MAX_REQUEST_BYTES (16 * MIB)
#define RPC_MAX_REPLY_BYTES GIB
/* Staged files travel in pieces of this size. */
#define RPC_CHUNK_BYTES MIB
/* A long poll is answered after this long even if there is no news. */
#define RPC_HOLD_MS 1000
/* A peer that is silent for this long is taken to be gone. */
#define RPC_TIMEOUT_MS 8000
/* How long a call that cannot be put off waits for a peer to come back. */
#define RPC_PATIENCE_MS 30000
