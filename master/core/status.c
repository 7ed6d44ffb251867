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

static Pb__JobRecord *without_details(const Pb__JobRecord *record, struct arena *arena)
{
    Pb__JobRecord *brief = arena_array(arena, Pb__JobRecord, 1);
    *brief = *record;
    brief->earlier_steps = NULL;
    if (record->report) {
        brief->report = message_new(arena, &pb__job_report__descriptor);
        brief->report->maps = record->report->maps;
        brief->report->reduces = record->report->reduces;
    }
    return brief;
}

Pb__JobList *cluster_job_list(const struct cluster *cluster, size_t most_ended, struct arena *arena)
{
    Pb__JobList *list = message_new(arena, &pb__job_list__descriptor);
    size_t ended_left = cluster->jobs.count - cluster->active.count;
    VEC_EACH (job, &cluster->jobs) {
        if (job_state_is_final((*job)->record->state) && ended_left-- > most_ended)
            continue;
        Pb__JobStatus *status = cluster_job_status(cluster, *job, arena);
        status->record = without_details(status->record, arena);
        message_append(arena, list, jobs, status);
    }
    return list;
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
