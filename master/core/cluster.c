#include <search.h>

#include "master/core/internal.h"
#include "net/rpc.h"

void cluster_init(struct cluster *cluster, uint64_t started_ms, uint64_t now)
{
    *cluster = (struct cluster){
        .started_ms = started_ms,
        .started_at = now,
        .now = now,
        .ticked_at = now,
        .stamp = started_ms << 20,
    };
}

static void keep_job(void *job)
{
    (void)job;
}

void cluster_free(struct cluster *cluster)
{
    tdestroy(cluster->jobs_by_id, keep_job);
    VEC_EACH (node, &cluster->nodes)
        node_free(*node);
    VEC_EACH (job, &cluster->jobs)
        cluster_job_free(*job);
    vec_free(&cluster->nodes);
    vec_free(&cluster->jobs);
    vec_free(&cluster->active);
    vec_free(&cluster->actions);
}

void cluster_tick(struct cluster *cluster, uint64_t now)
{
    /* Time in which the master itself stood still is not held against the workers. */
    uint64_t stalled = now - cluster->ticked_at > RPC_HOLD_MS ? now - cluster->ticked_at : 0;
    cluster->now = cluster->ticked_at = now;
    for (size_t i = cluster->nodes.count; i-- > 0;) {
        struct node *node = cluster->nodes.items[i];
        node->heard_at = min_u64(node->heard_at + stalled, now);
        if (now - node->heard_at > RPC_TIMEOUT_MS)
            cluster_lose_node(cluster, node, now);
    }
}

void announce_orders(struct cluster *cluster, struct node *node)
{
    node->version = ++cluster->stamp;
    vec_push(&cluster->actions, (struct action){ .kind = ACT_NEW_ORDERS, .node = node->info->id });
}

void announce_allocation(struct cluster *cluster, struct cluster_job *job)
{
    job->allocation_version = ++cluster->stamp;
    vec_push(&cluster->actions, (struct action){ .kind = ACT_NEW_ALLOCATION, .job = job });
}

void announce_status(struct cluster *cluster, struct cluster_job *job)
{
    job->status_version = ++cluster->stamp;
    vec_push(&cluster->actions, (struct action){ .kind = ACT_NEW_STATUS, .job = job });
}
