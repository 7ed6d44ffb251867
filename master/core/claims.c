/* Room on a worker that is kept for a job, while the containers in it come to an end. */
#include "master/core/internal.h"

static void count_claim(struct cluster *cluster, struct node *node, struct claim claim, int change)
{
    struct size size = size_times(claim.size, change);
    node->claimed = size_plus(node->claimed, size);
    claim.job->queue->claimed = size_plus(claim.job->queue->claimed, size);
    room_update(&cluster->room, node);
}

void claim_make(struct cluster *cluster, struct cluster_job *job, struct node *node, bool is_swap)
{
    struct claim claim = { job, job->size, is_swap ? job->queue->held.cores : 0 };
    vec_push(&node->claims, claim);
    vec_push(&job->claims, node);
    count_claim(cluster, node, claim, 1);
}

void claim_drop(struct cluster *cluster, struct cluster_job *job, struct node *node)
{
    size_t at = 0, of_job = job->claims.count - 1;
    while (node->claims.items[at].job != job)
        at++;
    while (job->claims.items[of_job] != node)
        of_job--;
    count_claim(cluster, node, node->claims.items[at], -1);
    vec_remove(&node->claims, at, 1);
    vec_remove(&job->claims, of_job, 1);
}

bool claim_is_wanted(const struct cluster *cluster, const struct cluster_job *job,
                     const struct node *node)
{
    return job->claims.count <= job_lacks(job) && job_may_use(cluster, job, node);
}

void claims_serve(struct cluster *cluster, struct node *node)
{
    for (size_t i = 0; i < node->claims.count;) {
        struct cluster_job *job = node->claims.items[i].job;
        bool wanted = claim_is_wanted(cluster, job, node);
        if (wanted && (!size_fits(size_plus(node->used, job->size), node_size(node)) ||
                       !queue_has_room(job))) {
            i++;
            continue;
        }
        int64_t queue_cores = node->claims.items[i].queue_cores;
        claim_drop(cluster, job, node);
        if (!wanted || (queue_cores && job->queue->held.cores >= queue_cores))
            continue;
        container_grant(cluster, job, node, false);
        VEC_EACH (other, &node->claims)
            other->job->times_overtaken += other->job->reserved_node == node->info->id;
    }
}
