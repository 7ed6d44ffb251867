/* What a master makes of containers that it did not grant.
 *
 * Only jobs are stored. After a restart, workers report what they run, and those containers carry
 * on. Until all have had time to, an allocation says that it is partial. */
#include "master/core/internal.h"
#include "net/rpc.h"

/* A worker whose master's host vanished first waits out its call. */
#define RECOVERY_MS (RPC_TIMEOUT_MS + RPC_HOLD_MS)

static bool is_awaited(const struct cluster_job *job)
{
    return job->record->app_master && !job->app_master;
}

static void adopt(struct cluster *cluster, struct node *node, const Pb__Container *reported)
{
    struct cluster_job *job = cluster_find_job(cluster, reported->job);
    if (!job)
        return;
    const Pb__JobRecord *record = job->record;
    bool is_current = job->recovering && record->app_master && reported->epoch == record->epoch &&
                      !id_list_has(&cluster->lost_in_recovery, node->info->id);
    bool is_wanted =
        is_current && (!reported->app_master || record->state == PB__JOB_STATE__RUNNING);
    struct container *container = container_add(cluster, job, node, reported, is_wanted);
    if (is_wanted && container->is_app_master) {
        job->app_master = container;
        job->heard_at = cluster->clock.now;
    } else if (is_wanted && !job->address) {
        job->address = xstrdup(reported->app_master);
    }
}

void adopt_containers(struct cluster *cluster, struct node *node, const Pb__Heartbeat *heartbeat)
{
    for (size_t i = 0; i < heartbeat->n_containers; i++)
        adopt(cluster, node, heartbeat->containers[i]);
    for (size_t i = cluster->active.count; i-- > 0;) {
        struct cluster_job *job = cluster->active.items[i];
        const Pb__AppMasterPlace *place = job->record->app_master;
        if (is_awaited(job) && place->node == node->info->id)
            app_master_lost(cluster, job, node->info, exit_in(heartbeat, place->container));
    }
}

void end_recovery_when_due(struct cluster *cluster)
{
    if (!cluster->recovering || cluster->clock.now - cluster->started_at <= RECOVERY_MS)
        return;
    cluster->recovering = false;
    vec_free(&cluster->lost_in_recovery);
    for (size_t i = cluster->active.count; i-- > 0;) {
        struct cluster_job *job = cluster->active.items[i];
        job->recovering = false;
        announce_allocation(cluster, job);
        if (is_awaited(job))
            app_master_lost(cluster, job, NULL, NULL);
    }
    schedule(cluster);
}
