/* The master's side of a job's AppMaster. Each launch has a new epoch, and only the latest counts.
 */
#include "master/core/internal.h"

#define MOST_RUNNING_EPOCHS 4
#define MOST_EPOCHS 7 /* the rest only publish or clean up */

int cluster_check_app_master(const struct cluster_job *job, uint32_t epoch, struct err *err)
{
    if (job->app_master && job->app_master->epoch == epoch)
        return 0;
    return err_set(err, ERR_STALE, "AppMaster %u of %s has been replaced", epoch, job->id.text);
}

static void forget_exits(struct cluster_job *job, uint64_t seen_version)
{
    while (job->exits.count && job->exits.items[0].version <= seen_version)
        vec_remove(&job->exits, 0, 1);
    if (!job->exits.count)
        arena_free(&job->exit_arena);
}

void app_master_lost(struct cluster *cluster, struct cluster_job *job, const char *worker,
                     const Pb__ContainerExit *exit)
{
    job->app_master = NULL;
    job->sequence = 0;
    forget_exits(job, UINT64_MAX);
    containers_release_tasks(cluster, job);

    const Pb__JobRecord *record = job->record;
    bool running = record->state == PB__JOB_STATE__RUNNING;
    if (record->epoch < (running ? MOST_RUNNING_EPOCHS : MOST_EPOCHS))
        return;
    struct arena arena = { 0 };
    struct slice log = exit ? slice_of_field(exit->log_tail) : SLICE_EMPTY;
    cluster_job_set_cause(
        job, arena_printf(&arena, "its AppMaster failed %u times, last on %s: %s%s%.*s",
                          record->epoch, worker, exit ? exit->cause : "the worker was lost",
                          log.size ? "\n" : "", (int)log.size, log.data));
    arena_free(&arena);
    cluster_job_move(cluster, job,
                     running                                   ? PB__JOB_STATE__FAILING
                     : record->state == PB__JOB_STATE__KILLING ? PB__JOB_STATE__KILLED
                                                               : PB__JOB_STATE__FAILED);
}

static void set_report(struct cluster *cluster, struct cluster_job *job,
                       const Pb__JobReport *report)
{
    if (!report)
        return;
    arena_free(&job->report_arena);
    job->record->report = message_clone(&job->report_arena, &report->base);
    announce_status(cluster, job);
}

int cluster_allocate(struct cluster *cluster, struct cluster_job *job, const Pb__Allocate *request,
                     uint64_t now, struct err *err)
{
    cluster->now = now;
    if (cluster_check_app_master(job, request->epoch, err) < 0)
        return -1;
    if (request->sequence <= job->sequence)
        return 0;
    if (job->sequence == 0) {
        free(job->address);
        job->address = xstrdup(request->address);
    }
    job->sequence = request->sequence;
    forget_exits(job, request->seen_version);
    if (job->record->state != PB__JOB_STATE__RUNNING)
        return 0;

    job->wanted = request->wanted;
    job->memory_mb = request->memory_mb;
    for (size_t i = 0; i < request->n_released; i++)
        VEC_EACH (container, &job->containers)
            if ((*container)->id == request->released[i] && !(*container)->is_app_master)
                container_release(cluster, *container);
    set_report(cluster, job, request->report);
    schedule(cluster);
    return 0;
}

Pb__Allocation *cluster_allocation(const struct cluster *cluster, const struct cluster_job *job,
                                   struct arena *arena)
{
    Pb__Allocation *allocation = message_new(arena, &pb__allocation__descriptor);
    allocation->version = job->allocation_version;
    allocation->state = job->record->state;
    allocation->commit =
        allocation->state == PB__JOB_STATE__COMMITTING ? job->record->commit : NULL;
    VEC_EACH (each, &job->containers) {
        const struct container *container = *each;
        if (container->is_app_master || container->epoch != job->record->epoch)
            continue;
        Pb__Grant *grant = message_new(arena, &pb__grant__descriptor);
        grant->container = container->id;
        grant->node = container->node->info;
        grant->memory_mb = container->memory_mb;
        message_append(arena, allocation, grants, grant);
    }
    VEC_EACH (reported, &job->exits)
        message_append(arena, allocation, exits, reported->exit);
    VEC_EACH (node, &cluster->nodes) {
        allocation->cluster_slots += (*node)->info->slots;
        message_append(arena, allocation, live_nodes, (*node)->info->id);
    }
    return allocation;
}

int cluster_commit(struct cluster *cluster, struct cluster_job *job, const Pb__Commit *request,
                   uint64_t now, struct err *err)
{
    cluster->now = now;
    Pb__JobRecord *record = job->record;
    if (cluster_check_app_master(job, request->commit->epoch, err) < 0)
        return -1;
    if (record->commit && record->commit->epoch == request->commit->epoch)
        return 0;
    if (record->state != PB__JOB_STATE__RUNNING)
        return err_set(err, ERR_STALE, "%s is %s", job->id.text, job_state_name(record->state));
    record->commit = message_clone(&job->record_arena, &request->commit->base);
    set_report(cluster, job, request->report);
    cluster_job_move(cluster, job, PB__JOB_STATE__COMMITTING);
    return 0;
}

int cluster_abort(struct cluster *cluster, struct cluster_job *job, const Pb__Abort *request,
                  uint64_t now, struct err *err)
{
    cluster->now = now;
    if (cluster_check_app_master(job, request->epoch, err) < 0)
        return -1;
    cluster_job_set_cause(job, request->cause);
    Pb__JobState state = job->record->state;
    if (state == PB__JOB_STATE__RUNNING || state == PB__JOB_STATE__COMMITTING)
        cluster_job_move(cluster, job, PB__JOB_STATE__FAILING);
    return 0;
}

int cluster_unregister(struct cluster *cluster, struct cluster_job *job,
                       const Pb__Unregister *request, uint64_t now, struct err *err)
{
    cluster->now = now;
    Pb__JobState state = job->record->state;
    if (job_state_is_final(state) && job->record->epoch == request->epoch)
        return 0;
    if (cluster_check_app_master(job, request->epoch, err) < 0)
        return -1;
    if (request->published && state != PB__JOB_STATE__COMMITTING)
        return err_set(err, ERR_INVALID, "%s has no commit record", job->id.text);
    set_report(cluster, job, request->report);
    cluster_job_move(cluster, job,
                     request->published                ? PB__JOB_STATE__SUCCEEDED
                     : state == PB__JOB_STATE__KILLING ? PB__JOB_STATE__KILLED
                                                       : PB__JOB_STATE__FAILED);
    schedule(cluster);
    return 0;
}
