/* What an AppMaster asks for, and what it is told that it has. A job's user holds its token, so a
 * request may say anything. */
#include <stdio.h>

#include "master/core/internal.h"

#define MOST_LISTED_NODES 1024  /* of those that a job avoids, or has no more use for */
#define MOST_ADDRESS_BYTES 4200 /* workers are sent it once for each container */

void forget_exits(struct cluster_job *job, uint64_t seen_version)
{
    while (job->exits.count && job->exits.items[0].version <= seen_version)
        vec_remove(&job->exits, 0, 1);
    if (!job->exits.count)
        arena_free(&job->exit_arena);
}

static void take_preferences(struct cluster_job *job, const Pb__Allocate *request)
{
    job->preferences.count = 0;
    for (size_t i = 0; i < min_u64(request->n_preferences, MOST_PREFERENCES); i++) {
        struct preference preference = { .containers = request->preferences[i]->containers };
        (void)snprintf(preference.worker, sizeof preference.worker, "%s",
                       request->preferences[i]->worker);
        vec_push(&job->preferences, preference);
    }
}

static void take_work(struct cluster *cluster, struct cluster_job *job, const Pb__Allocate *request)
{
    uint64_t now = cluster->clock.now;
    size_t listed = 0, count = min_u64(request->n_working, request->n_working_ms);
    VEC_EACH (each, &job->containers) {
        struct container *container = *each;
        while (listed < count && request->working[listed] < container->id)
            listed++;
        bool works = listed < count && request->working[listed] == container->id;
        container->working_since = now - (works ? min_u64(request->working_ms[listed], now) : 0);
        if (now - container->working_since > cluster->sharing->grace_ms / 2)
            job->share.is_slow = true;
        container->is_sheltered =
            container->id == request->sheltered && job->times_preempted >= SHELTER_AFTER / 2;
    }
}

static void take_demand(struct cluster *cluster, struct cluster_job *job,
                        const Pb__Allocate *request)
{
    job->wanted = (uint32_t)min_u64(request->wanted, INT32_MAX);
    job->has_wanted |= job->wanted > 0;
    /* To a worker, no memory would mean no limit. */
    job->size = (struct size){ (int64_t)max_u64(request->cores, 1),
                               (int64_t)max_u64(request->memory_mb, 1) };
    job->can_run = job_could_run(cluster, job, job->size);
    id_list_assign(&job->avoided, request->avoided_nodes,
                   min_u64(request->n_avoided_nodes, MOST_LISTED_NODES));
    cluster->draining_due |= request->n_spared_nodes > 0;
    id_list_assign(&job->spared, request->spared_nodes,
                   min_u64(request->n_spared_nodes, MOST_LISTED_NODES));
    take_preferences(job, request);
    take_work(cluster, job, request);
    for (size_t i = 0; i < request->n_released; i++) {
        struct container *container = container_find(job, request->released[i]);
        if (container && !container->is_app_master)
            container_release(cluster, container);
    }
    job_review_want(cluster, job);
}

int cluster_allocate(struct cluster *cluster, struct cluster_job *job, const Pb__Allocate *request,
                     uint64_t now, struct err *err)
{
    awake_clock_advance(&cluster->clock, now);
    if (cluster_check_app_master(job, request->epoch, err) < 0)
        return -1;
    if (strlen(request->address) > MOST_ADDRESS_BYTES)
        return err_set(err, ERR_INVALID, "an address is limited to %d bytes", MOST_ADDRESS_BYTES);
    job->heard_at = cluster->clock.now;
    if (request->sequence <= job->sequence)
        return 0;
    if (job->sequence == 0) {
        free(job->address);
        job->address = xstrdup(request->address);
    }
    job->sequence = request->sequence;
    job->applied_version = request->applied_version;
    forget_exits(job, request->seen_version);
    if (job->record->state != PB__JOB_STATE__RUNNING)
        return 0;
    take_demand(cluster, job, request);
    set_report(cluster, job, request->report);
    schedule_for(cluster, job);
    return 0;
}

static void list_containers(const struct cluster_job *job, Pb__Allocation *allocation,
                            struct arena *arena)
{
    allocation->containers = arena_array(arena, uint64_t, job->containers.count);
    VEC_EACH (each, &job->containers) {
        const struct container *container = *each;
        if (container->is_app_master || container->epoch != job->record->epoch)
            continue;
        allocation->containers[allocation->n_containers++] = container->id;
        if (container->recall == RECALLED_ITSELF)
            message_append(arena, allocation, recalled, container->id);
        else if (container->recall == RECALLED_OR_OTHER)
            message_append(arena, allocation, recalled_or_other, container->id);
        if (container->listed_version <= job->applied_version)
            continue;
        Pb__Grant *grant = message_new(arena, &pb__grant__descriptor);
        grant->container = container->id;
        grant->node = container->node->info;
        grant->cores = (uint32_t)container->size.cores;
        grant->memory_mb = (uint32_t)container->size.memory_mb;
        message_append(arena, allocation, grants, grant);
    }
    VEC_EACH (reported, &job->exits)
        message_append(arena, allocation, exits, reported->exit);
}

static void list_membership(const struct cluster *cluster, const struct cluster_job *job,
                            Pb__Allocation *allocation, struct arena *arena)
{
    allocation->partial = job->recovering;
    allocation->lists_live_nodes =
        job->recovering || job->applied_version < cluster->departures_from;
    if (allocation->lists_live_nodes) {
        allocation->live_nodes = cluster->node_ids.items;
        allocation->n_live_nodes = cluster->node_ids.count;
        allocation->lost_nodes = cluster->lost_in_recovery.items;
        allocation->n_lost_nodes = cluster->lost_in_recovery.count;
        return;
    }
    const struct departure *departures = cluster->departures.items;
    for (size_t i = cluster->departures.count;
         i-- > 0 && departures[i].version > job->applied_version;)
        if (!cluster_find_node(cluster, departures[i].node))
            message_append(arena, allocation, lost_nodes, departures[i].node);
}

static void list_fitness(const struct cluster *cluster, const struct cluster_job *job,
                         Pb__Allocation *allocation, struct arena *arena)
{
    bool only_draining = job_has_only_draining(cluster, job);
    allocation->cluster_slots = (uint32_t)cluster->size.cores;
    allocation->fit_nodes =
        count_fit_nodes(cluster, job, largest_task(job),
                        only_draining ? PB__NODE_STATE__DRAINING : PB__NODE_STATE__ACTIVE);
    allocation->task_cores = job->record->submission->task_cores;
    allocation->task_memory_mb = job->record->submission->task_memory_mb;
    VEC_EACH (node, &cluster->draining)
        if (!node_takes_job(cluster, job, *node))
            message_append(arena, allocation, draining_nodes, (*node)->info->id);
}

Pb__Allocation *cluster_allocation(const struct cluster *cluster, const struct cluster_job *job,
                                   struct arena *arena)
{
    Pb__Allocation *allocation = message_new(arena, &pb__allocation__descriptor);
    allocation->version = job->allocation_version;
    allocation->state = job->record->state;
    allocation->commit =
        allocation->state == PB__JOB_STATE__COMMITTING ? job->record->commit : NULL;
    list_containers(job, allocation, arena);
    list_membership(cluster, job, allocation, arena);
    list_fitness(cluster, job, allocation, arena);
    allocation->has_successor = app_master_has_successor(cluster, job);
    return allocation;
}
