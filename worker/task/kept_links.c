#include "worker/task/kept_links.h"

#include "base/process.h"

#define MOST_WORKERS 64

struct rpc_client *kept_links_take(struct kept_links *links, uint64_t node)
{
    for (size_t i = 0; i < links->workers.count; i++) {
        struct worker_link link = links->workers.items[i];
        if (link.node == node) {
            vec_remove(&links->workers, i, 1);
            return link.client;
        }
    }
    return NULL;
}

void kept_links_put(struct kept_links *links, uint64_t node, struct rpc_client *client)
{
    if (!client)
        return;
    /* A merge may take half of the descriptors, and local map outputs a quarter. */
    if (links->workers.count >= clamp_u64(process_file_limit() / 8, 1, MOST_WORKERS))
        rpc_client_free(kept_links_take(links, links->workers.items[0].node));
    vec_push(&links->workers, (struct worker_link){ node, client });
}
