/* Which jobs get an AppMaster, and where.
 *
 * An AppMaster is small and mostly idle, so it takes no core and no task memory: AppMasters can
 * never keep their own tasks from running. Their number is limited instead. Past the usual number,
 * a job is let in only if it is a newcomer or its user has fewer than their part; and where even
 * that finds no place, an AppMaster that has no containers gives up its own. */
#include <math.h>

#include "master/core/internal.h"

#define USUAL_PER_CORE 2
#define MOST_PER_CORE 4
#define SAFE_NEWCOMERS 2
#define UNFIT 4 /* the distrust of a worker on which a job's AppMaster could not even begin */
/* By then the journal has every task that the AppMaster finished. */
#define IDLE_MS 500

static uint32_t distrust(const struct cluster_job *job, const struct node *node)
{
    uint32_t sum = 0;
    VEC_EACH (crash, &job->crashes)
        if (crash->node == node->info->id)
            sum += crash->before_any_task ? UNFIT : 1;
    return sum;
}

static bool has_other_worker_below(const struct cluster *cluster, const struct cluster_job *job,
                                   const struct node *than, uint32_t most_distrust)
{
    VEC_EACH (node, &cluster->nodes)
        if (*node != than && distrust(job, *node) < most_distrust &&
            node_takes_job(cluster, job, *node))
            return true;
    return false;
}

/* One early crash may have been chance, so that worker has a second. */
bool has_other_worker(const struct cluster *cluster, const struct cluster_job *job,
                      const struct node *than)
{
    return has_other_worker_below(cluster, job, than, 2 * UNFIT);
}

static bool suits_better(const struct cluster_job *job, const struct node *node,
                         const struct node *than)
{
    if (distrust(job, node) != distrust(job, than))
        return distrust(job, node) < distrust(job, than);
    /* Its tasks may not have reached the last one. They can always reach their own worker. */
    bool fits = size_fits(largest_task(job), node_size(node));
    if (job->crashes.count && fits != size_fits(largest_task(job), node_size(than)))
        return fits;
    return node->app_masters < than->app_masters;
}

static bool has_place(const struct node *node)
{
    return node->app_masters < (uint64_t)MOST_PER_CORE * node->info->slots;
}

static struct node *place_app_master(const struct cluster *cluster, const struct cluster_job *job)
{
    struct node *best = NULL;
    VEC_EACH (node, &cluster->nodes)
        if (has_place(*node) && (!best || suits_better(job, *node, best)) &&
            node_takes_job(cluster, job, *node))
            best = *node;
    bool worth_waiting =
        best && distrust(job, best) >= UNFIT && has_other_worker_below(cluster, job, best, UNFIT);
    return worth_waiting ? NULL : best;
}

bool queue_takes_more_jobs(const struct queue *queue)
{
    return !queue->config->max_jobs || queue->running_jobs < queue->config->max_jobs;
}

/* How many more jobs of that priority the user is due. */
static double places_due(const struct cluster *cluster, const struct cluster_job *job)
{
    double due = ceil((double)(USUAL_PER_CORE * cluster->size.cores) *
                      queue_part(cluster, job->queue) / (double)job->queue->share.children.count);
    VEC_EACH (share, &job->share.parent->children)
        due -= job_of(*share)->record->app_master && (*share)->priority >= job->share.priority;
    return due;
}

bool app_master_is_idle(const struct cluster *cluster, const struct cluster_job *job)
{
    return job->app_master && job->wanted && job->containers.count == 1 && !job->recovering &&
           !job->claims.count && (!job->has_run || cluster->clock.now - job->ran_at > IDLE_MS);
}

/* Of the user who has most jobs running: the least urgent, and of those the newest. */
static bool evicts_before(const struct cluster_job *a, const struct cluster_job *b)
{
    if (job_user(a) != job_user(b))
        return job_user(a)->running_jobs > job_user(b)->running_jobs;
    return a->share.priority <= b->share.priority;
}

static struct node *make_place(struct cluster *cluster, const struct cluster_job *job)
{
    struct cluster_job *victim = NULL;
    VEC_EACH (each, &cluster->active) {
        struct cluster_job *other = *each;
        /* Only the latest few, or a burst from one queue would hold every place. */
        bool is_safe = each + SAFE_NEWCOMERS >= cluster->active.items + cluster->active.count &&
                       job_is_newer_newcomer(cluster, other, job);
        if (app_master_is_idle(cluster, other) && (!victim || evicts_before(other, victim)) &&
            !is_safe && !distrust(job, other->app_master->node) &&
            node_takes_job(cluster, job, other->app_master->node))
            victim = other;
    }
    if (!victim || (!job_is_newcomer(cluster, job) && places_due(cluster, victim) >= 0))
        return NULL;
    struct node *node = victim->app_master->node;
    app_master_evict(cluster, victim);
    return node;
}

static bool admit(struct cluster *cluster, struct cluster_job *job, bool may_evict)
{
    struct node *node = place_app_master(cluster, job);
    node = node || !may_evict ? node : make_place(cluster, job);
    if (node)
        app_master_launch(cluster, job, node);
    return node != NULL;
}

static bool is_in_line(const struct cluster *cluster, const struct cluster_job *job)
{
    return !job->record->app_master && job_could_run(cluster, job, (struct size){ 0 });
}

/* The most urgent, and of those the oldest. */
static struct cluster_job *first_in_line(const struct cluster *cluster, const struct share *user)
{
    struct cluster_job *first = NULL;
    VEC_EACH (share, &user->children)
        if ((!first || (*share)->priority > first->share.priority) &&
            job_of(*share)->refused_at != cluster->admissions &&
            is_in_line(cluster, job_of(*share)))
            first = job_of(*share);
    return first;
}

static bool admit_next(struct cluster *cluster)
{
    struct cluster_job *next = NULL;
    double most_due = 0;
    VEC_EACH (queue, &cluster->root.children) {
        if (!queue_takes_more_jobs(queue_of(*queue)))
            continue;
        VEC_EACH (user, &(*queue)->children) {
            struct cluster_job *job = first_in_line(cluster, *user);
            double due = job ? places_due(cluster, job) : 0;
            if (job && (!next || due > most_due)) {
                next = job;
                most_due = due;
            }
        }
    }
    if (!next || (most_due <= 0 && cluster->running_jobs >= USUAL_PER_CORE * cluster->size.cores))
        return false;
    if (admit(cluster, next, most_due > 0))
        return true;
    next->refused_at = cluster->admissions;
    return next->crashes.count || job_needs_own_user(next); /* else no other job would do better */
}

/* A job that has begun keeps its turn through the loss of an AppMaster, and from step to step. */
static void replace_app_masters(struct cluster *cluster)
{
    for (size_t i = 0; i < cluster->active.count; i++) {
        struct cluster_job *job = cluster->active.items[i];
        Pb__JobState state = job->record->state;
        if (job->record->app_master || state == PB__JOB_STATE__QUEUED ||
            (state == PB__JOB_STATE__RUNNING &&
             (job->evicted || !queue_takes_more_jobs(job->queue))))
            continue;
        if (!admit(cluster, job, state != PB__JOB_STATE__KILLING) &&
            state == PB__JOB_STATE__KILLING) {
            /* A kill does not wait for a worker. The client removes what the job wrote. */
            cluster_job_move(cluster, job, PB__JOB_STATE__KILLED);
            i--;
        }
    }
}

void admit_jobs(struct cluster *cluster)
{
    if (cluster->admission_due && cluster->running_jobs < cluster->active.count) {
        cluster->admissions++;
        replace_app_masters(cluster);
        while (cluster->running_jobs < cluster->active.count && admit_next(cluster))
            ;
    }
    cluster->admission_due = false;
}

void admit_newcomer(struct cluster *cluster)
{
    for (size_t i = cluster->active.count; i-- > 0;) {
        struct cluster_job *job = cluster->active.items[i];
        if (job_is_newcomer(cluster, job) && is_in_line(cluster, job) &&
            queue_takes_more_jobs(job->queue) && admit(cluster, job, true))
            return;
    }
}
