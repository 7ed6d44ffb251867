/* Whose container a job that wants one may have, and whether it may be killed for that.
 *
 * Two jobs are compared where their paths through the tree of shares part. A container is killed
 * only if its owner would still have as much as the taker, so it is never taken back in turn. Room
 * that the owner has only been promised does not count, as it may be long in coming. */
#include <math.h>

#include "master/core/preemption.h"

/* How much better off a share must stay, for a hand-back to be worth a new container. */
#define MARGIN 0.02
#define MARGIN_IN_CONTAINERS 0.1

static enum verdict judge_shares(const struct share *owner, const struct share *taker, int64_t lost,
                                 int64_t gained)
{
    if (owner->priority != taker->priority)
        return owner->priority < taker->priority ? KILL : SPARE;
    int64_t left = owner->load - owner->promised - lost;
    double rank = share_rank(owner, -lost);
    if (((double)left / owner->weight >= (double)(taker->load + gained) / taker->weight &&
         rank >= taker->rank) ||
        (!taker->load && taker->credit >= 0 && left >= gained))
        return KILL;
    double container = fmin((double)lost / owner->weight, (double)gained / taker->weight);
    return rank > taker->rank + fabs(taker->rank) * MARGIN + container * MARGIN_IN_CONTAINERS
               ? ASK
               : SPARE;
}

/* Both jobs avoid workers, and the owner has no other container where the taker would go. Those
 * that it has elsewhere may be idle, and the two would then kill for this one in turn. */
static bool is_lone_prize(const struct cluster *cluster, const struct cluster_job *job,
                          const struct container *container)
{
    if (!job->avoided.count || !container->job->avoided.count)
        return false;
    VEC_EACH (other, &container->job->containers)
        if (*other != container && container_is_held(*other) &&
            job_may_use(cluster, job, (*other)->node))
            return false;
    return !job->granted && container->job->granted > 1;
}

enum verdict judge(const struct round *round, const struct cluster_job *job,
                   const struct container *container)
{
    const struct share *owner = &container->job->share, *taker = &job->share;
    while (owner->parent != taker->parent) {
        owner = owner->parent;
        taker = taker->parent;
    }
    enum verdict verdict =
        owner == taker ? SPARE : judge_shares(owner, taker, container->load, job->share.grain);
    if (verdict == ASK && owner->load == container->load &&
        job_is_newcomer(round->cluster, container->job))
        return SPARE;
    if (verdict == KILL &&
        (container->is_sheltered ||
         (owner->priority == taker->priority && is_lone_prize(round->cluster, job, container))))
        return ASK;
    return verdict;
}

int compare_work(const struct container *a, const struct container *b)
{
    if (a->is_sheltered != b->is_sheltered)
        return a->is_sheltered - b->is_sheltered;
    if (!a->doomed_at != !b->doomed_at)
        return a->doomed_at ? -1 : 1;
    if (a->working_since != b->working_since)
        return a->working_since > b->working_since ? -1 : 1;
    return (a->id < b->id) - (a->id > b->id);
}

static int compare_pointed_work(const void *a, const void *b)
{
    return compare_work(*(struct container *const *)a, *(struct container *const *)b);
}

static struct lineup *lineup_of(struct round *round, struct cluster_job *owner)
{
    if (owner->lineup)
        return owner->lineup;
    struct lineup *lineup = owner->lineup = arena_array(&round->arena, struct lineup, 1);
    lineup->next = lineup->end = arena_array(&round->arena, struct container *, owner->granted);
    VEC_EACH (container, &owner->containers)
        if (container_is_held(*container))
            *lineup->end++ = *container;
    qsort(lineup->next, owner->granted, sizeof(struct container *), compare_pointed_work);
    return lineup;
}

static struct container *cheapest_of_job(struct round *round, const struct cluster_job *job,
                                         struct cluster_job *owner)
{
    struct lineup *lineup = lineup_of(round, owner);
    while (lineup->next < lineup->end && (*lineup->next)->is_taken)
        lineup->next++;
    for (struct container **each = lineup->next; each < lineup->end; each++)
        if (!(*each)->is_taken && job_may_use(round->cluster, job, (*each)->node))
            return *each;
    return NULL;
}

/* Negative if `a` should give up a container before its sibling `b`. */
static int compare_owners(const struct share *a, const struct share *b)
{
    if (a->priority != b->priority)
        return a->priority < b->priority ? -1 : 1;
    double difference = (double)b->load * a->weight - (double)a->load * b->weight;
    return (difference > 0) - (difference < 0);
}

struct candidate {
    const struct share *owner;
    struct container *container;
    enum verdict verdict;
};

static bool is_better(const struct round *round, struct candidate a, struct candidate b)
{
    if (!a.container || !b.container)
        return a.container != NULL;
    if (a.verdict != b.verdict)
        return a.verdict > b.verdict;
    int order = compare_owners(a.owner, b.owner);
    order = order ? order
                  : job_is_newcomer(round->cluster, a.container->job) -
                        job_is_newcomer(round->cluster, b.container->job);
    if (order || !round->only_asks)
        return (order ? order : compare_work(a.container, b.container)) < 0;
    /* A request that moved from round to round would never meet the end of a task. */
    if (a.container->job->has_recalls != b.container->job->has_recalls)
        return a.container->job->has_recalls;
    return a.container->working_since < b.container->working_since;
}

// NOLINTNEXTLINE(misc-no-recursion): the tree has three levels
static struct container *cheapest_below(struct round *round, const struct cluster_job *job,
                                        struct share *owner)
{
    if (!owner->load)
        return NULL;
    if (!owner->children.count)
        return cheapest_of_job(round, job, job_of(owner));
    struct candidate best = { 0 };
    VEC_EACH (child, &owner->children) {
        if (best.container && compare_owners(*child, best.owner) > 0)
            continue;
        struct candidate candidate = { *child, cheapest_below(round, job, *child), SPARE };
        best = is_better(round, candidate, best) ? candidate : best;
    }
    return best.container;
}

/* Spares a look at the containers of most shares, as most are near their due. */
static bool may_owe(const struct share *owner, const struct share *taker, int64_t gained)
{
    return judge_shares(owner, taker, owner->grain < gained ? owner->grain : gained, gained) !=
           SPARE;
}

static struct candidate best_beside(struct round *round, const struct cluster_job *job,
                                    const struct share *taker, bool for_newcomer)
{
    struct candidate best = { 0 };
    VEC_EACH (each, &taker->parent->children) {
        struct share *owner = *each;
        if (owner == taker || owner->priority > taker->priority ||
            (best.verdict != SPARE && compare_owners(owner, best.owner) > 0) ||
            (!for_newcomer && !may_owe(owner, taker, job->share.grain)))
            continue;
        struct candidate candidate = { owner, cheapest_below(round, job, owner), SPARE };
        if (candidate.container)
            candidate.verdict = judge(round, job, candidate.container);
        best = is_better(round, candidate, best) ? candidate : best;
    }
    return best;
}

static struct victim search(struct round *round, const struct cluster_job *job, bool within_queue,
                            bool for_newcomer)
{
    struct candidate best = { 0 }, nearest = { 0 };
    const struct share *top = within_queue ? &job->queue->share : &round->cluster->root;
    for (const struct share *taker = &job->share; taker != top; taker = taker->parent) {
        struct candidate candidate = best_beside(round, job, taker, for_newcomer);
        if (candidate.verdict >= best.verdict)
            best = candidate;
        if (!nearest.container && candidate.container && !candidate.container->is_sheltered)
            nearest = candidate;
    }
    if (best.verdict != KILL && for_newcomer && nearest.container &&
        !job_is_newer_newcomer(round->cluster, nearest.container->job, job))
        return (struct victim){ .container = nearest.container, .verdict = KILL };
    return (struct victim){ .container = best.verdict == SPARE ? NULL : best.container,
                            .verdict = best.verdict };
}

struct victim find_victim(struct round *round, const struct cluster_job *job, bool within_queue,
                          bool for_newcomer)
{
    struct victim victim = search(round, job, within_queue, for_newcomer);
    if (victim.verdict != ASK)
        return victim;
    round->only_asks = true;
    struct victim soonest = search(round, job, within_queue, for_newcomer);
    round->only_asks = false;
    return soonest.verdict == ASK ? soonest : victim;
}
