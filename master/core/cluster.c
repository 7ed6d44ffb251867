#include <search.h>

#include "master/core/internal.h"

void cluster_init(struct cluster *cluster, const struct sharing *sharing, uint64_t started_ms,
                  uint64_t now)
{
    *cluster = (struct cluster){
        .started_ms = started_ms,
        .started_at = now,
        .clock = awake_clock_start(now),
        .stamp = started_ms << 20,
        .departures_from = started_ms << 20,
    };
    queues_init(cluster, sharing);
}

static void keep_job(void *job)
{
    (void)job;
}

void cluster_free(struct cluster *cluster)
{
    queues_free(cluster);
    room_free(&cluster->room);
    tdestroy(cluster->jobs_by_id, keep_job);
    VEC_EACH (node, &cluster->nodes)
        node_free(*node);
    VEC_EACH (job, &cluster->jobs)
        cluster_job_free(*job);
    vec_free(&cluster->nodes);
    vec_free(&cluster->node_ids);
    vec_free(&cluster->nodes_by_name);
    vec_free(&cluster->draining);
    vec_free(&cluster->kinds);
    vec_free(&cluster->departures);
    vec_free(&cluster->aside);
    vec_free(&cluster->jobs);
    vec_free(&cluster->active);
    vec_free(&cluster->actions);
    vec_free(&cluster->lost_in_recovery);
}

void cluster_tick(struct cluster *cluster, uint64_t now)
{
    awake_clock_advance(&cluster->clock, now);
    expire_nodes(cluster);
    expire_app_masters(cluster);
    end_recovery_when_due(cluster);
    review_shares(cluster);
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
