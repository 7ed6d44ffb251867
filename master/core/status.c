/* Read-only views of the cluster. */
#include "master/core/internal.h"

Pb__JobStatus *cluster_job_status(const struct cluster *cluster, const struct cluster_job *job,
                                  struct arena *arena)
{
    Pb__JobStatus *status = message_new(arena, &pb__job_status__descriptor);
    status->record = job->record;
    status->version = job->status_version;
    status->containers = (uint32_t)job->containers.count;
    status->waiting_for = waiting_for(cluster, job, arena);
    status->workers_with_files = job->workers_with_files;
    return status;
}

Pb__NodeStatus *node_status(const struct cluster *cluster, const struct node *node,
                            struct arena *arena)
{
    Pb__NodeStatus *status = message_new(arena, &pb__node_status__descriptor);
    status->node = node->info;
    status->used_slots = (uint32_t)node->used.cores;
    status->used_memory_mb = (uint64_t)node->used.memory_mb;
    status->app_masters = node->app_masters;
    status->state = node->state;
    if (node->state == PB__NODE_STATE__DRAINING)
        list_awaited_jobs(cluster, node, status, arena);
    return status;
}

static int compare_names(const void *a, const void *b)
{
    return strverscmp((*(Pb__NodeStatus *const *)a)->node->name,
                      (*(Pb__NodeStatus *const *)b)->node->name);
}

Pb__NodeList *cluster_node_list(const struct cluster *cluster, struct arena *arena)
{
    Pb__NodeList *list = message_new(arena, &pb__node_list__descriptor);
    VEC_EACH (node, &cluster->nodes)
        message_append(arena, list, nodes, node_status(cluster, *node, arena));
    if (list->n_nodes)
        qsort(list->nodes, list->n_nodes, sizeof *list->nodes, compare_names);
    return list;
}
