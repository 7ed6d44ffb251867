/* A container's life: granted, perhaps released, ended. */
#include "master/core/internal.h"

struct container *container_add(struct cluster *cluster, struct cluster_job *job, struct node *node,
                                const Pb__Container *description)
{
    bool is_app_master = !description->app_master;
    struct container *container = xmalloc(sizeof *container);
    *container = (struct container){
        .id = description->id,
        .job = job,
        .node = node,
        .epoch = description->epoch,
        .memory_mb = description->memory_mb,
        .is_app_master = is_app_master,
    };
    vec_push(&node->containers, container);
    vec_push(&job->containers, container);
    node->app_masters += is_app_master;
    node->used_slots += !is_app_master;
    node->used_memory_mb += container->memory_mb;
    job->granted += !is_app_master;
    announce_allocation(cluster, job);
    return container;
}

struct container *container_grant(struct cluster *cluster, struct cluster_job *job,
                                  struct node *node, bool is_app_master)
{
    announce_orders(cluster, node);
    Pb__Container description = PB__CONTAINER__INIT;
    description.id = node->version;
    description.epoch = job->record->epoch;
    description.memory_mb = is_app_master ? 0 : job->memory_mb;
    description.app_master = is_app_master ? NULL : job->address;
    return container_add(cluster, job, node, &description);
}

void container_release(struct cluster *cluster, struct container *container)
{
    if (container->released)
        return;
    container->released = true;
    container->job->granted -= !container->is_app_master;
    announce_orders(cluster, container->node);
}

void containers_release_tasks(struct cluster *cluster, struct cluster_job *job)
{
    job->wanted = 0;
    VEC_EACH (container, &job->containers)
        if (!(*container)->is_app_master)
            container_release(cluster, *container);
}

static void remove_from(container_list *list, const struct container *container)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i] == container)
            vec_remove(list, i, 1);
}

void container_end(struct cluster *cluster, struct container *container,
                   const Pb__ContainerExit *exit)
{
    struct cluster_job *job = container->job;
    struct node *node = container->node;
    bool unexpected = !container->released;
    container_release(cluster, container);
    remove_from(&node->containers, container);
    remove_from(&job->containers, container);
    node->app_masters -= container->is_app_master;
    node->used_slots -= !container->is_app_master;
    node->used_memory_mb -= container->memory_mb;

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
