/* Workers: what they report, and what they are told. */
#include <stdio.h>

#include "master/core/internal.h"
#include "net/rpc.h"

/* Where the node is, or would go. */
static size_t position_of(const struct cluster *cluster, uint64_t id)
{
    size_t low = 0, high = cluster->nodes.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (cluster->nodes.items[middle]->info->id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct node *cluster_find_node(const struct cluster *cluster, uint64_t id)
{
    size_t at = position_of(cluster, id);
    bool found = at < cluster->nodes.count && cluster->nodes.items[at]->info->id == id;
    return found ? cluster->nodes.items[at] : NULL;
}

static void announce_membership(struct cluster *cluster, enum action_kind kind,
                                const struct node *node)
{
    struct action action = { .kind = kind, .node = node->info->id };
    (void)snprintf(action.node_name.text, sizeof action.node_name.text, "%s", node->info->name);
    vec_push(&cluster->actions, action);
    VEC_EACH (job, &cluster->active)
        announce_allocation(cluster, *job);
}

static struct node *join(struct cluster *cluster, const Pb__Heartbeat *heartbeat)
{
    const Pb__Node *info = heartbeat->node;
    struct node *node = xcalloc(1, sizeof *node);
    node->info = message_clone(&node->arena, &info->base);
    vec_insert(&cluster->nodes, position_of(cluster, info->id), node);
    announce_orders(cluster, node);
    announce_membership(cluster, ACT_NODE_JOINED, node);
    adopt_containers(cluster, node, heartbeat);
    return node;
}

void node_free(struct node *node)
{
    VEC_EACH (container, &node->containers)
        free(*container);
    vec_free(&node->containers);
    vec_free(&node->held_jobs);
    arena_free(&node->arena);
    free(node);
}

static void lose_node(struct cluster *cluster, struct node *node)
{
    if (cluster->recovering)
        vec_push(&cluster->lost_in_recovery, node->info->id);
    vec_remove(&cluster->nodes, position_of(cluster, node->info->id), 1);
    while (node->containers.count)
        container_end(cluster, node->containers.items[node->containers.count - 1], NULL);
    announce_membership(cluster, ACT_NODE_LOST, node);
    node_free(node);
    schedule(cluster);
}

void expire_nodes(struct cluster *cluster)
{
    for (size_t i = cluster->nodes.count; i-- > 0;)
        if (cluster->clock.now - cluster->nodes.items[i]->heard_at > RPC_TIMEOUT_MS)
            lose_node(cluster, cluster->nodes.items[i]);
}

void cluster_hang_up(struct cluster *cluster, uint64_t node_id, uint64_t sequence, uint64_t now)
{
    struct awake_clock *clock = &cluster->clock;
    awake_clock_advance(clock, now);
    struct node *node = cluster_find_node(cluster, node_id);
    /* Living workers hang up too, on a master that has kept them waiting. */
    bool kept_waiting = clock->stalled_at && clock->now - clock->stalled_at < RPC_TIMEOUT_MS;
    if (node && sequence >= node->poll_sequence && !kept_waiting)
        lose_node(cluster, node);
}

static const Pb__Container *container_in(const Pb__Heartbeat *heartbeat, uint64_t container)
{
    for (size_t i = 0; i < heartbeat->n_containers; i++)
        if (heartbeat->containers[i]->id == container)
            return heartbeat->containers[i];
    return NULL;
}

const Pb__ContainerExit *exit_in(const Pb__Heartbeat *heartbeat, uint64_t container)
{
    for (size_t i = 0; i < heartbeat->n_exits; i++)
        if (heartbeat->exits[i]->id == container)
            return heartbeat->exits[i];
    return NULL;
}

bool node_holds_files(const struct node *node, const struct cluster_job *job)
{
    VEC_EACH (held, &node->held_jobs)
        if (strcmp(held->text, job->id.text) == 0)
            return true;
    return false;
}

static bool is_finished(const struct cluster *cluster, const char *id)
{
    const struct cluster_job *job = cluster_find_job(cluster, id);
    return !job || job_state_is_final(job->record->state);
}

static bool is_among(const char *id, char *const *ids, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(ids[i], id) == 0)
            return true;
    return false;
}

static void note_held_jobs(struct cluster *cluster, struct node *node,
                           const Pb__Heartbeat *heartbeat)
{
    size_t kept = 0;
    VEC_EACH (held, &node->held_jobs) {
        struct cluster_job *job = cluster_find_job(cluster, held->text);
        if (is_among(held->text, heartbeat->jobs, heartbeat->n_jobs))
            kept++;
        else if (job)
            announce_status(cluster, job);
    }
    node->held_jobs.count = 0;
    bool any_finished = false;
    for (size_t i = 0; i < heartbeat->n_jobs; i++) {
        struct id_text id;
        (void)snprintf(id.text, sizeof id.text, "%s", heartbeat->jobs[i]);
        vec_push(&node->held_jobs, id);
        any_finished |= is_finished(cluster, id.text);
    }
    if (any_finished && kept < heartbeat->n_jobs)
        announce_orders(cluster, node);
}

void cluster_heartbeat(struct cluster *cluster, const Pb__Heartbeat *heartbeat, uint64_t now)
{
    awake_clock_advance(&cluster->clock, now);
    struct node *node = cluster_find_node(cluster, heartbeat->node->id);
    node = node ? node : join(cluster, heartbeat);
    node->heard_at = cluster->clock.now;
    if (heartbeat->wait)
        node->poll_sequence = max_u64(node->poll_sequence, heartbeat->sequence);
    if (heartbeat->sequence <= node->sequence)
        return;
    node->sequence = heartbeat->sequence;

    /* A container that the worker has been told of and does not list will never run again. */
    for (size_t i = node->containers.count; i-- > 0;) {
        struct container *container = node->containers.items[i];
        const Pb__Container *listed = container_in(heartbeat, container->id);
        if (listed && listed->awaits_files && container == container->job->app_master)
            container->job->heard_at = cluster->clock.now;
        if (heartbeat->seen_version >= container->id && !listed)
            container_end(cluster, container, exit_in(heartbeat, container->id));
    }
    note_held_jobs(cluster, node, heartbeat);
    schedule(cluster);
}

static void list_job_once(Pb__NodeOrders *orders, Pb__Submission *submission, struct arena *arena)
{
    for (size_t i = 0; i < orders->n_jobs; i++)
        if (orders->jobs[i] == submission)
            return;
    message_append(arena, orders, jobs, submission);
}

Pb__NodeOrders *cluster_orders(const struct cluster *cluster, const struct node *node,
                               struct arena *arena)
{
    Pb__NodeOrders *orders = message_new(arena, &pb__node_orders__descriptor);
    orders->version = node->version;
    VEC_EACH (each, &node->containers) {
        const struct container *container = *each;
        if (container->released)
            continue;
        Pb__Container *order = message_new(arena, &pb__container__descriptor);
        order->id = container->id;
        order->job = container->job->id.text;
        order->epoch = container->epoch;
        order->step = container->job->record->step;
        order->memory_mb = container->memory_mb;
        order->app_master = container->is_app_master ? NULL : container->job->address;
        message_append(arena, orders, containers, order);
        if (!node_holds_files(node, container->job))
            list_job_once(orders, container->job->record->submission, arena);
    }
    VEC_EACH (held, &node->held_jobs)
        if (is_finished(cluster, held->text))
            message_append(arena, orders, finished_jobs, held->text);
    return orders;
}
