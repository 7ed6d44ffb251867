/* Why a job is not running, in words that follow "waiting for". */
#include <inttypes.h>

#include "master/core/internal.h"

static char *for_worker(const struct cluster *cluster, const struct cluster_job *job,
                        struct size size, struct arena *arena)
{
    struct err too_large;
    if (!cluster->nodes.count)
        return "a worker: none has joined the cluster";
    if (check_queue_takes(cluster, job->queue->config->name, size, &too_large) < 0)
        return arena_printf(arena, "a higher limit: %s", too_large.text);
    if (check_task_fits(cluster, size, &too_large) < 0)
        return arena_printf(arena, "a larger worker: %s", too_large.text);
    if (job_needs_own_user(job) && !count_fit_nodes(cluster, job, size, PB__NODE_STATE__DRAINING))
        return "a worker that can run tasks as the job's user: start one with the right to switch "
               "user";
    return "a worker: those that could run it are draining";
}

static char *for_app_master(const struct cluster *cluster, const struct cluster_job *job,
                            struct arena *arena)
{
    const struct queue_config *queue = job->queue->config;
    if (!queue_takes_more_jobs(job->queue))
        return arena_printf(arena, "other jobs to end: queue %s may run %u at a time", queue->name,
                            queue->max_jobs);
    return arena_printf(arena, "other jobs to end: the workers are running %u, as many as they may",
                        cluster->running_jobs);
}

static bool is_outranked(const struct cluster_job *job)
{
    VEC_EACH (other, &job->share.parent->children)
        if ((*other)->priority > job->share.priority && ((*other)->load || (*other)->wants))
            return true;
    return false;
}

static char *for_container(const struct cluster *cluster, const struct cluster_job *job,
                           struct arena *arena)
{
    const struct queue *queue = job->queue;
    struct size limit = queue_limit(queue), with = size_plus(queue->held, job->size);
    if (!size_fits(with, limit)) {
        bool cores = with.cores > limit.cores;
        return arena_printf(arena,
                            "room in queue %s: it is using %" PRId64 " of its %" PRId64 " %s",
                            queue->config->name, cores ? queue->held.cores : queue->held.memory_mb,
                            cores ? limit.cores : limit.memory_mb, cores ? "cores" : "MB");
    }
    if (is_outranked(job))
        return "a free slot: its user's jobs of higher priority go first";
    if (job->claims.count)
        return arena_printf(
            arena, "room on %s: other jobs are handing back %" PRId64 " core%s and %" PRId64 " MB",
            job->claims.items[0]->info->name, job->size.cores, job->size.cores == 1 ? "" : "s",
            job->size.memory_mb);
    if (cluster->room.tree[1].cores >= job->size.cores)
        return arena_printf(arena,
                            "%" PRId64 " MB on a worker that it can use: other jobs have them",
                            job->size.memory_mb);
    return "a free slot: other jobs are using them all";
}

char *waiting_for(const struct cluster *cluster, const struct cluster_job *job, struct arena *arena)
{
    bool admitted = job->record->app_master;
    if (job_state_is_final(job->record->state) ||
        (admitted && cluster->nodes.count && (job->granted || !job->wanted)))
        return NULL;
    struct size size = admitted ? job->size : (struct size){ 0 };
    if (!job_could_run(cluster, job, size))
        return for_worker(cluster, job, size, arena);
    return admitted ? for_container(cluster, job, arena) : for_app_master(cluster, job, arena);
}
