/* Who gets the next free container: the job whose turn it is in the tree of shares. One that does
 * not fit is passed over here, and has room made for it by preemption.c. */
#include "master/core/internal.h"

#define LEAST_REVIEW_GAP_MS 50

void set_aside(struct cluster *cluster, struct share *share)
{
    vec_push(&cluster->aside, share);
    share_set_aside(share, true);
}

void bring_back(struct cluster *cluster)
{
    while (cluster->aside.count)
        share_set_aside(cluster->aside.items[--cluster->aside.count], false);
}

static void grant_what_is_free(struct cluster *cluster)
{
    for (struct share *next;
         room_may_hold(cluster, cluster->least_wanted) && (next = share_next(&cluster->root));) {
        struct cluster_job *job = job_of(next);
        struct node *node;
        if (!queue_has_room(job)) {
            set_aside(cluster, &job->queue->share);
        } else if (!(node = room_find(cluster, job))) {
            set_aside(cluster, next);
        } else {
            container_grant(cluster, job, node, false);
            if (job->claims.count)
                claim_drop(cluster, job, job->claims.items[job->claims.count - 1]);
        }
    }
    bring_back(cluster);
}

void schedule(struct cluster *cluster)
{
    admit_jobs(cluster);
    grant_what_is_free(cluster);
    release_drained_nodes(cluster);
}

void schedule_for(struct cluster *cluster, const struct cluster_job *job)
{
    schedule(cluster);
    bool waits = !job->record->app_master || (job->wanted && !job->granted && !job->claims.count);
    if (waits && job_is_newcomer(cluster, job) &&
        cluster->clock.now - cluster->reviewed_at >= LEAST_REVIEW_GAP_MS)
        review_shares(cluster);
}

static void review_queue(struct share *queue)
{
    struct share *next = share_next(queue);
    queue->capped = next && !queue_has_room(job_of(next));
    queue->is_slow = false;
    VEC_EACH (user, &queue->children) {
        (*user)->is_slow = false;
        VEC_EACH (job, &(*user)->children)
            (*user)->is_slow |= (*job)->is_slow;
        queue->is_slow |= (*user)->is_slow;
    }
}

void review_shares(struct cluster *cluster)
{
    cluster->reviewed_at = cluster->clock.now;
    cluster->least_wanted = (struct size){ INT32_MAX, INT32_MAX };
    VEC_EACH (job, &cluster->active)
        job_review_want(cluster, *job);
    VEC_EACH (queue, &cluster->root.children)
        review_queue(*queue);
    shares_settle(&cluster->root, cluster->clock.now);
    move_idle_app_masters(cluster);
    cluster->admission_due = cluster->draining_due = true;
    schedule(cluster);
    admit_newcomer(cluster);
    preempt(cluster);
    schedule(cluster);
}
