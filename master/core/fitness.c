/* Which workers could run a job's tasks, whether or not they have room now. */
#include <inttypes.h>

#include "base/account.h"
#include "master/core/internal.h"

static struct node_kind kind_of(const struct node *node)
{
    return (struct node_kind){ node_size(node), node->info->switches_user, node->state, 0 };
}

void count_node(struct cluster *cluster, const struct node *node, int change)
{
    if (node->state == PB__NODE_STATE__DRAINED)
        return;
    struct node_kind kind = kind_of(node);
    cluster->size = size_plus(cluster->size, size_times(kind.size, change));
    size_t at = 0;
    for (const struct node_kind *known = cluster->kinds.items; at < cluster->kinds.count; at++)
        if (size_equal(known[at].size, kind.size) && known[at].state == kind.state &&
            known[at].switches_user == kind.switches_user)
            break;
    if (at == cluster->kinds.count)
        vec_push(&cluster->kinds, kind);
    if ((cluster->kinds.items[at].count += change) == 0)
        vec_remove(&cluster->kinds, at, 1);
}

bool job_needs_own_user(const struct cluster_job *job)
{
    return job_has_named_user(job->record->submission);
}

uint32_t count_fit_nodes(const struct cluster *cluster, const struct cluster_job *job,
                         struct size size, Pb__NodeState state)
{
    int count = 0;
    VEC_EACH (kind, &cluster->kinds)
        if (kind->state == state && size_fits(size, kind->size) &&
            (kind->switches_user || !job_needs_own_user(job)))
            count += kind->count;
    return (uint32_t)count;
}

bool job_has_only_draining(const struct cluster *cluster, const struct cluster_job *job)
{
    return cluster->draining.count && job->record->epoch &&
           !count_fit_nodes(cluster, job, largest_task(job), PB__NODE_STATE__ACTIVE);
}

bool job_could_run(const struct cluster *cluster, const struct cluster_job *job, struct size size)
{
    if (!size_fits(size, queue_limit(job->queue)))
        return false;
    return count_fit_nodes(cluster, job, size, PB__NODE_STATE__ACTIVE) ||
           (job_has_only_draining(cluster, job) &&
            count_fit_nodes(cluster, job, size, PB__NODE_STATE__DRAINING));
}

bool node_takes_job(const struct cluster *cluster, const struct cluster_job *job,
                    const struct node *node)
{
    return (node->state == PB__NODE_STATE__ACTIVE ||
            (node->state == PB__NODE_STATE__DRAINING && job_has_only_draining(cluster, job))) &&
           (node->info->switches_user || !job_needs_own_user(job));
}

bool job_may_use(const struct cluster *cluster, const struct cluster_job *job,
                 const struct node *node)
{
    return size_fits(job->size, node_size(node)) && node_takes_job(cluster, job, node) &&
           !id_list_has(&job->avoided, node->info->id);
}

int check_task_fits(const struct cluster *cluster, struct size task, struct err *err)
{
    struct size most = { 0 };
    VEC_EACH (kind, &cluster->kinds) {
        if (size_fits(task, kind->size))
            return 0;
        most = size_max(most, kind->size);
    }
    if (!cluster->kinds.count)
        return 0;
    if (task.memory_mb > most.memory_mb)
        return err_set(err, ERR_INVALID,
                       "a task needs %" PRId64 " MB but the largest worker has %" PRId64
                       " MB; lower " MEMORY_SETTINGS ", or add a larger worker",
                       task.memory_mb, most.memory_mb);
    if (task.cores > most.cores)
        return err_set(err, ERR_INVALID,
                       "a task needs %" PRId64 " cores but the largest worker has %" PRId64
                       "; lower " CORES_SETTINGS ", or add a larger worker",
                       task.cores, most.cores);
    return err_set(err, ERR_INVALID,
                   "a task needs %" PRId64 " cores and %" PRId64 " MB, and no worker has both; "
                   "lower " CORES_SETTINGS ", or " MEMORY_SETTINGS,
                   task.cores, task.memory_mb);
}
