/* Who gets the next container, and where.
 *
 * An AppMaster is small and mostly idle, so it takes no slot and no task memory: AppMasters can
 * never keep their own tasks from running. Their number on a worker is limited instead. */
#include "master/core/internal.h"

#define APP_MASTERS_PER_SLOT 2
#define UNFIT 4 /* the distrust of a worker on which a job's AppMaster could not even begin */

int check_task_fits(const struct cluster *cluster, uint32_t memory_mb, struct err *err)
{
    uint32_t largest = 0;
    VEC_EACH (node, &cluster->nodes)
        largest = (uint32_t)max_u64(largest, (*node)->info->memory_mb);
    if (!cluster->nodes.count || memory_mb <= largest)
        return 0;
    return err_set(err, ERR_INVALID,
                   "a task needs %u MB but the largest worker has %u MB; lower "
                   "mapreduce.map.memory.mb and mapreduce.reduce.memory.mb, or add a larger worker",
                   memory_mb, largest);
}

static uint32_t distrust(const struct cluster_job *job, const struct node *node)
{
    uint32_t sum = 0;
    VEC_EACH (crash, &job->crashes)
        if (crash->node == node->info->id)
            sum += crash->before_any_task ? UNFIT : 1;
    return sum;
}

bool has_other_worker(const struct cluster *cluster, const struct cluster_job *job,
                      const struct node *than)
{
    VEC_EACH (node, &cluster->nodes)
        if (*node != than && distrust(job, *node) < UNFIT)
            return true;
    return false;
}

static bool suits_app_master_better(const struct cluster_job *job, const struct node *node,
                                    const struct node *than)
{
    if (distrust(job, node) != distrust(job, than))
        return distrust(job, node) < distrust(job, than);
    return node->app_masters < than->app_masters;
}

static struct node *place_app_master(const struct cluster *cluster, const struct cluster_job *job)
{
    struct node *best = NULL;
    VEC_EACH (each, &cluster->nodes) {
        struct node *node = *each;
        if (node->app_masters < APP_MASTERS_PER_SLOT * node->info->slots &&
            (!best || suits_app_master_better(job, node, best)))
            best = node;
    }
    bool worth_waiting =
        best && distrust(job, best) >= UNFIT && has_other_worker(cluster, job, best);
    return worth_waiting ? NULL : best;
}

/* The least busy worker, which spreads a job's disk and network load. */
static struct node *place_task(const struct cluster *cluster, const struct cluster_job *job)
{
    struct node *best = NULL;
    VEC_EACH (each, &cluster->nodes) {
        struct node *node = *each;
        if (node->used_slots < node->info->slots &&
            node->used_memory_mb + job->memory_mb <= node->info->memory_mb &&
            (!best || (uint64_t)node->used_slots * best->info->slots <
                          (uint64_t)best->used_slots * node->info->slots) &&
            !id_list_has(&job->avoided, node->info->id))
            best = node;
    }
    return best;
}

static void start_app_masters(struct cluster *cluster)
{
    for (size_t i = 0; i < cluster->active.count; i++) {
        struct cluster_job *job = cluster->active.items[i];
        if (job->record->app_master)
            continue;
        struct node *node = place_app_master(cluster, job);
        if (node) {
            app_master_launch(cluster, job, node);
        } else if (job->record->state == PB__JOB_STATE__KILLING) {
            /* A kill does not wait for a worker. The client removes what the job wrote. */
            cluster_job_move(cluster, job, PB__JOB_STATE__KILLED);
            i--;
        }
    }
}

/* Gives one container to the job that has the fewest, the oldest first. */
static bool grant_one(struct cluster *cluster)
{
    struct cluster_job *neediest = NULL;
    struct node *place = NULL;
    VEC_EACH (each, &cluster->active) {
        struct cluster_job *job = *each;
        if (job->granted >= job->wanted || (neediest && job->granted >= neediest->granted))
            continue;
        struct node *node = place_task(cluster, job);
        if (node) {
            neediest = job;
            place = node;
        }
    }
    return neediest && container_grant(cluster, neediest, place, false);
}

void schedule(struct cluster *cluster)
{
    start_app_masters(cluster);
    while (grant_one(cluster))
        ;
}
