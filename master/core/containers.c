/* A container's life: granted, perhaps released, ended. */
#include "master/core/internal.h"

/* Where the container is among its job's, or would go. */
static size_t position_of(const struct cluster_job *job, uint64_t id)
{
    return vec_partition_point(&job->containers, each, (*each)->id < id);
}

struct container *container_find(const struct cluster_job *job, uint64_t id)
{
    size_t at = position_of(job, id);
    bool found = at < job->containers.count && job->containers.items[at]->id == id;
    return found ? job->containers.items[at] : NULL;
}

static void count_on_node(struct cluster *cluster, const struct container *container, int change)
{
    struct node *node = container->node;
    node->app_masters += container->is_app_master ? change : 0;
    node->used = size_plus(node->used, size_times(container->size, change));
    room_update(&cluster->room, node);
}

struct container *container_add(struct cluster *cluster, struct cluster_job *job, struct node *node,
                                const Pb__Container *description, bool is_wanted)
{
    bool is_app_master = !description->app_master;
    struct size size = { is_app_master ? 0 : description->cores, description->memory_mb };
    announce_allocation(cluster, job);
    struct container *container = xmalloc(sizeof *container);
    *container = (struct container){
        .id = description->id,
        .job = job,
        .node = node,
        .epoch = description->epoch,
        .size = size,
        .load = load_of(cluster, size),
        .listed_version = job->allocation_version,
        .is_app_master = is_app_master,
        .released = !is_wanted,
        .working_since = cluster->clock.now,
    };
    vec_push(&node->containers, container);
    vec_insert(&job->containers, position_of(job, container->id), container);
    count_on_node(cluster, container, 1);
    if (container_is_held(container))
        count_container(cluster, container, 1);
    return container;
}

struct container *container_grant(struct cluster *cluster, struct cluster_job *job,
                                  struct node *node, bool is_app_master)
{
    announce_orders(cluster, node);
    Pb__Container description = PB__CONTAINER__INIT;
    description.id = node->version;
    description.epoch = job->record->epoch;
    if (!is_app_master) {
        description.cores = (uint32_t)job->size.cores;
        description.memory_mb = (uint32_t)job->size.memory_mb;
        description.app_master = job->address;
        job->has_run = true;
        job->reserved_node = job->times_overtaken = 0;
    }
    return container_add(cluster, job, node, &description, true);
}

void container_release(struct cluster *cluster, struct container *container)
{
    if (container->released)
        return;
    if (container_is_held(container))
        count_container(cluster, container, -1);
    container->released = true;
    announce_orders(cluster, container->node);
}

void containers_release_tasks(struct cluster *cluster, struct cluster_job *job)
{
    job->wanted = 0;
    while (job->claims.count)
        claim_drop(cluster, job, job->claims.items[0]);
    VEC_EACH (container, &job->containers)
        if (!(*container)->is_app_master)
            container_release(cluster, *container);
    job_review_want(cluster, job);
}

void container_end(struct cluster *cluster, struct container *container,
                   const Pb__ContainerExit *exit)
{
    struct cluster_job *job = container->job;
    struct node *node = container->node;
    bool unexpected = !container->released;
    container_release(cluster, container);
    vec_remove_item(&node->containers, container);
    size_t at = position_of(job, container->id);
    while (job->containers.items[at] != container) /* a worker may report any id */
        at++;
    vec_remove(&job->containers, at, 1);
    count_on_node(cluster, container, -1);
    job->ran_at = container->is_app_master ? job->ran_at : cluster->clock.now;
    cluster->admission_due |= container->is_app_master;
    cluster->draining_due |= node->state == PB__NODE_STATE__DRAINING;

    announce_allocation(cluster, job);
    if (job_state_is_final(job->record->state))
        announce_status(cluster, job);
    else if (container == job->app_master)
        app_master_lost(cluster, job, node->info, exit);
    else if (unexpected && exit)
        vec_push(&job->exits, (struct reported_exit){ message_clone(&job->exit_arena, &exit->base),
                                                      job->allocation_version });
    free(container);
}
