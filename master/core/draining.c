/* Workers on their way out. One gets no new work, and is told to stop once it has no containers and
 * no job needs its map output. A job that has begun and has no other worker goes on using it. */
#include "master/core/internal.h"

static void set_state(struct cluster *cluster, struct node *node, Pb__NodeState state)
{
    count_node(cluster, node, -1);
    node->state = state;
    count_node(cluster, node, 1);
    room_update(&cluster->room, node);
    announce_orders(cluster, node);
    announce_membership(
        cluster, state == PB__NODE_STATE__DRAINING ? ACT_NODE_DRAINS : ACT_NODE_DRAINED, node);
}

void node_drain(struct cluster *cluster, struct node *node)
{
    if (node->state != PB__NODE_STATE__ACTIVE)
        return;
    vec_push(&cluster->draining, node);
    set_state(cluster, node, PB__NODE_STATE__DRAINING);
}

static bool needs_files_on(const struct cluster *cluster, const struct cluster_job *job,
                           const struct node *node)
{
    return job && job->record->state == PB__JOB_STATE__RUNNING &&
           (job_has_only_draining(cluster, job) ||
            (job->has_run && !id_list_has(&job->spared, node->info->id)));
}

static bool has_container_of(const struct node *node, const struct cluster_job *job)
{
    VEC_EACH (container, &node->containers)
        if ((*container)->job == job)
            return true;
    return false;
}

void list_awaited_jobs(const struct cluster *cluster, const struct node *node,
                       Pb__NodeStatus *status, struct arena *arena)
{
    VEC_EACH (held, &node->held_jobs) {
        const struct cluster_job *job = cluster_find_job(cluster, held->id.text);
        if (needs_files_on(cluster, job, node) || has_container_of(node, job))
            message_append(arena, status, awaited_jobs, held->id.text);
    }
}

static bool is_needed(const struct cluster *cluster, const struct node *node)
{
    if (node->containers.count)
        return true;
    VEC_EACH (held, &node->held_jobs)
        if (!held->finished &&
            needs_files_on(cluster, cluster_find_job(cluster, held->id.text), node))
            return true;
    return false;
}

void release_drained_nodes(struct cluster *cluster)
{
    for (size_t i = cluster->draining_due ? cluster->draining.count : 0; i-- > 0;) {
        struct node *node = cluster->draining.items[i];
        /* It stays in the list until it leaves, or AppMasters would take it for fit again. */
        if (node->state == PB__NODE_STATE__DRAINING && !is_needed(cluster, node))
            set_state(cluster, node, PB__NODE_STATE__DRAINED);
    }
    cluster->draining_due = false;
}

void move_idle_app_masters(struct cluster *cluster)
{
    VEC_EACH (node, &cluster->draining) {
        VEC_EACH (container, &(*node)->containers) {
            struct cluster_job *job = (*container)->job;
            if (*container == job->app_master && app_master_is_idle(cluster, job) &&
                !job_has_only_draining(cluster, job))
                app_master_evict(cluster, job);
        }
    }
}

Pb__NodeList *cluster_drain(struct cluster *cluster, const Pb__DrainNode *request, uint64_t now,
                            struct arena *arena, struct err *err)
{
    awake_clock_advance(&cluster->clock, now);
    Pb__NodeList *list = message_new(arena, &pb__node_list__descriptor);
    node_list named = { 0 };
    struct node *node;
    for (size_t at = SIZE_MAX; (node = next_node_called(cluster, request->name, &at));) {
        if (request->n_awaited &&
            !ids_include(request->awaited, request->n_awaited, node->info->id))
            continue;
        node_drain(cluster, node);
        vec_push(&named, node);
    }
    schedule(cluster);
    VEC_EACH (each, &named)
        message_append(arena, list, nodes, node_status(cluster, *each, arena));
    vec_free(&named);
    list->has_partial = list->partial = cluster->recovering && !list->n_nodes;
    if (list->n_nodes || request->n_awaited)
        return list;
    err_format(err, ERR_NOT_FOUND, "there is no worker '%.80s'; `weft node list` shows them",
               request->name);
    return NULL;
}
