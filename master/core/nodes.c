/* Workers: what they report, and what they are told. */
#include <stdio.h>

#include "master/core/internal.h"
#include "net/rpc.h"

#define MOST_DEPARTURES 4096

/* Where the node is, or would go. */
static size_t position_of(const struct cluster *cluster, uint64_t id)
{
    return vec_partition_point(&cluster->node_ids, each, *each < id);
}

struct node *cluster_find_node(const struct cluster *cluster, uint64_t id)
{
    size_t at = position_of(cluster, id);
    bool found = at < cluster->nodes.count && cluster->node_ids.items[at] == id;
    return found ? cluster->nodes.items[at] : NULL;
}

static size_t first_not_before(const struct cluster *cluster, const char *name)
{
    return vec_partition_point(&cluster->nodes_by_name, each,
                               strcmp((*each)->info->name, name) < 0);
}

struct node *next_node_called(const struct cluster *cluster, const char *name, size_t *at)
{
    for (*at = *at == SIZE_MAX ? first_not_before(cluster, name) : *at + 1;
         *at < cluster->nodes_by_name.count; ++*at) {
        struct node *node = cluster->nodes_by_name.items[*at];
        if (worker_is_called(node->info->name, name))
            return node;
        if (!text_starts_with(node->info->name, name))
            break;
    }
    return NULL;
}

void announce_membership(struct cluster *cluster, enum action_kind kind, const struct node *node)
{
    struct action action = { .kind = kind, .node = node->info->id };
    (void)snprintf(action.node_name.text, sizeof action.node_name.text, "%s", node->info->name);
    vec_push(&cluster->actions, action);
    VEC_EACH (each, &cluster->active) {
        struct cluster_job *job = *each;
        if (job->record->app_master)
            announce_allocation(cluster, job);
        job->can_run = job_could_run(cluster, job, job->size);
        job_review_want(cluster, job);
    }
    cluster->admission_due = cluster->draining_due = true;
}

static struct node *join(struct cluster *cluster, const Pb__Heartbeat *heartbeat)
{
    const Pb__Node *info = heartbeat->node;
    struct node *node = xcalloc(1, sizeof *node);
    node->info = message_clone(&node->arena, &info->base);
    size_t at = position_of(cluster, info->id);
    vec_insert(&cluster->nodes, at, node);
    vec_insert(&cluster->node_ids, at, info->id);
    vec_insert(&cluster->nodes_by_name, first_not_before(cluster, info->name), node);
    count_node(cluster, node, 1);
    room_add(&cluster->room, node);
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
    vec_free(&node->claims);
    vec_free(&node->held_jobs);
    arena_free(&node->arena);
    free(node);
}

static void forget_held_job(struct cluster *cluster, const struct held_job *held)
{
    struct cluster_job *job = cluster_find_job(cluster, held->id.text);
    if (job && job->workers_with_files) {
        job->workers_with_files--;
        announce_status(cluster, job);
    }
}

static void note_departure(struct cluster *cluster, const struct node *node)
{
    if (cluster->departures.count == MOST_DEPARTURES) {
        cluster->departures_from = cluster->departures.items[MOST_DEPARTURES / 2 - 1].version;
        vec_remove(&cluster->departures, 0, MOST_DEPARTURES / 2);
    }
    vec_push(&cluster->departures, (struct departure){ node->info->id, ++cluster->stamp });
}

static void lose_node(struct cluster *cluster, struct node *node)
{
    if (cluster->recovering)
        vec_push(&cluster->lost_in_recovery, node->info->id);
    size_t at = position_of(cluster, node->info->id);
    vec_remove(&cluster->nodes, at, 1);
    vec_remove(&cluster->node_ids, at, 1);
    vec_remove_item(&cluster->nodes_by_name, node);
    vec_remove_item(&cluster->draining, node);
    while (node->claims.count)
        claim_drop(cluster, node->claims.items[0].job, node);
    while (node->containers.count)
        container_end(cluster, node->containers.items[node->containers.count - 1], NULL);
    VEC_EACH (held, &node->held_jobs)
        forget_held_job(cluster, held);
    count_node(cluster, node, -1);
    room_remove(&cluster->room, node);
    note_departure(cluster, node);
    announce_membership(
        cluster, node->state == PB__NODE_STATE__DRAINED ? ACT_NODE_LEFT : ACT_NODE_LOST, node);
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

static struct held_job *find_held(const struct node *node, const char *id)
{
    VEC_EACH (held, &node->held_jobs)
        if (strcmp(held->id.text, id) == 0)
            return held;
    return NULL;
}

void nodes_finish_job(struct cluster *cluster, const struct cluster_job *job)
{
    for (size_t i = 0, left = job->workers_with_files; left && i < cluster->nodes.count; i++) {
        struct held_job *held = find_held(cluster->nodes.items[i], job->id.text);
        if (held) {
            held->finished = true;
            announce_orders(cluster, cluster->nodes.items[i]);
            left--;
        }
    }
}

static void add_held_job(struct cluster *cluster, struct node *node, const char *id)
{
    struct cluster_job *job = cluster_find_job(cluster, id);
    struct held_job held = { .finished = !job || job_state_is_final(job->record->state) };
    (void)snprintf(held.id.text, sizeof held.id.text, "%s", id);
    vec_push(&node->held_jobs, held);
    if (job)
        job->workers_with_files++;
    if (held.finished)
        announce_orders(cluster, node);
}

/* A worker keeps its jobs in order and adds to the end, so one pass finds what has changed. */
static void note_held_jobs(struct cluster *cluster, struct node *node,
                           const Pb__Heartbeat *heartbeat)
{
    size_t kept = 0;
    VEC_EACH (held, &node->held_jobs) {
        if (kept < heartbeat->n_jobs && strcmp(held->id.text, heartbeat->jobs[kept]) == 0)
            node->held_jobs.items[kept++] = *held;
        else
            forget_held_job(cluster, held);
    }
    node->held_jobs.count = kept;
    for (size_t i = kept; i < heartbeat->n_jobs; i++)
        add_held_job(cluster, node, heartbeat->jobs[i]);
}

void cluster_heartbeat(struct cluster *cluster, const Pb__Heartbeat *heartbeat, uint64_t now)
{
    awake_clock_advance(&cluster->clock, now);
    uint64_t stamp = cluster->stamp;
    struct node *node = cluster_find_node(cluster, heartbeat->node->id);
    node = node ? node : join(cluster, heartbeat);
    node->heard_at = cluster->clock.now;
    if (heartbeat->wait)
        node->poll_sequence = max_u64(node->poll_sequence, heartbeat->sequence);
    if (heartbeat->sequence <= node->sequence)
        return;
    node->sequence = heartbeat->sequence;
    node->seen_version = heartbeat->seen_version;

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
    if (heartbeat->draining)
        node_drain(cluster, node);
    bool had_claims = node->claims.count;
    claims_serve(cluster, node);
    if (had_claims || cluster->stamp != stamp) /* most heartbeats bring no news */
        schedule(cluster);
}

static void list_job_once(Pb__NodeOrders *orders, Pb__Submission *submission, struct arena *arena)
{
    for (size_t i = 0; i < orders->n_jobs; i++)
        if (orders->jobs[i] == submission)
            return;
    message_append(arena, orders, jobs, submission);
}

Pb__NodeOrders *cluster_orders(const struct node *node, struct arena *arena)
{
    Pb__NodeOrders *orders = message_new(arena, &pb__node_orders__descriptor);
    orders->version = node->version;
    orders->state = node->state;
    VEC_EACH (each, &node->containers) {
        const struct container *container = *each;
        if (container->released)
            continue;
        Pb__Container *order = message_new(arena, &pb__container__descriptor);
        order->id = container->id;
        order->job = container->job->id.text;
        order->epoch = container->epoch;
        order->step = container->job->record->step;
        order->has_cores = (order->cores = (uint32_t)container->size.cores) > 1;
        order->memory_mb = (uint32_t)container->size.memory_mb;
        order->app_master = container->is_app_master ? NULL : container->job->address;
        message_append(arena, orders, containers, order);
        if (container->id > node->seen_version && !find_held(node, order->job))
            list_job_once(orders, container->job->record->submission, arena);
    }
    VEC_EACH (held, &node->held_jobs)
        if (held->finished)
            message_append(arena, orders, finished_jobs, held->id.text);
    return orders;
}
