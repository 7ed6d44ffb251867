/* A reducer's connections while it is not using them. They last for the container's next reducer,
 * as a TLS handshake can cost more than a small one's whole work. For one thread at a time. Zeroed,
 * it holds nothing. */
#pragma once

#include "base/vec.h"
#include "net/rpc_client.h"

struct worker_link {
    uint64_t node;
    struct rpc_client *client;
};

struct kept_links {
    struct rpc_client *app_master;
    VEC(struct worker_link) workers; /* the least recently used first */
};

/* Hands over the connection to a worker, or returns NULL. */
struct rpc_client *kept_links_take(struct kept_links *links, uint64_t node);
/* Takes over `client`, which may be NULL. */
void kept_links_put(struct kept_links *links, uint64_t node, struct rpc_client *client);
