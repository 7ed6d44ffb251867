/* Taking containers from jobs that have more than their share.
 *
 * Each round works out afresh which containers should change hands, so that a need which has passed
 * kills nothing. The taker claims their room, and their jobs are asked to hand them back. */
#include "master/core/preemption.h"

#define MOST_CLAIMS 4096       /* in a round, which bounds its time */
#define CORES_FOR_A_NEWCOMER 4 /* at most one in so many is being taken for newcomers at a time */
#define LARGEST_NEWCOMER                                                                           \
    (4 * (int64_t)LOAD_OF_A_CORE) /* that may have several tasks killed to start one */
#define MOST_OVERTAKEN 8 /* newcomers that may use the room that a large request is waiting in */

static void count_victim(struct round *round, struct container *container, int change)
{
    struct size size = size_times(container->size, change);
    container->is_taken = change > 0;
    container->node->leaving = size_plus(container->node->leaving, size);
    container->job->queue->leaving = size_plus(container->job->queue->leaving, size);
    share_add_load(&container->job->share, -change * container->load, round->cluster->clock.now);
}

static void take(struct round *round, struct victim victim)
{
    vec_push(&round->victims, victim);
    count_victim(round, victim.container, 1);
}

static void give_back_from(struct round *round, size_t first)
{
    while (round->victims.count > first) {
        struct container *container = round->victims.items[--round->victims.count].container;
        count_victim(round, container, -1);
        container->job->lineup = NULL;
    }
}

static void plan(struct cluster *cluster, struct cluster_job *job, int containers)
{
    job->planned += containers;
    share_promise(&job->share, containers * load_of(cluster, job->size), cluster->clock.now);
    job_review_want(cluster, job);
}

static bool will_fit(struct size size, struct size limit, struct size held, struct size claimed,
                     struct size leaving)
{
    return size_fits(size_plus(size, size_minus(size_plus(held, claimed), leaving)), limit);
}

static bool node_will_hold(const struct node *node, struct size size)
{
    return will_fit(size, node_size(node), node->held, node->claimed, node->leaving);
}

static bool queue_will_hold(const struct cluster_job *job)
{
    const struct queue *queue = job->queue;
    return will_fit(job->size, queue_limit(queue), queue->held, queue->claimed, queue->leaving);
}

static bool yields_to_newcomer(const struct container *container, const struct cluster_job *job)
{
    const struct share *owner = &container->job->share;
    return job->share.grain <= LARGEST_NEWCOMER && !container->is_sheltered &&
           (owner->parent != job->share.parent || owner->priority <= job->share.priority);
}

/* Takes whatever else is in the way. Returns false if even that leaves too little room. */
static bool clear_node(struct round *round, const struct cluster_job *job, const struct node *node,
                       bool for_newcomer)
{
    while (!node_will_hold(node, job->size)) {
        struct victim best = { 0 };
        VEC_EACH (each, &node->containers) {
            if (!container_is_held(*each) || (*each)->is_taken || (*each)->job == job)
                continue;
            bool yields = for_newcomer && yields_to_newcomer(*each, job) &&
                          !job_is_newer_newcomer(round->cluster, (*each)->job, job);
            enum verdict verdict = yields || judge(round, job, *each) == KILL ? KILL : ASK;
            if (verdict > best.verdict ||
                (verdict == best.verdict && compare_work(*each, best.container) < 0))
                best = (struct victim){ .container = *each, .verdict = verdict };
        }
        if (!best.container)
            return false;
        take(round, best);
    }
    return true;
}

static bool clear_queue(struct round *round, const struct cluster_job *job, bool for_newcomer)
{
    for (size_t first = round->victims.count; !queue_will_hold(job);) {
        bool insists = for_newcomer || round->victims.count > first || job->reserved_node;
        struct victim victim = find_victim(round, job, true, insists);
        if (!victim.container)
            return false;
        if (!for_newcomer && judge(round, job, victim.container) != KILL)
            victim.verdict = ASK;
        take(round, victim);
    }
    return true;
}

/* Killing some of them would be a waste while the job has to wait for the others. */
static void bind_victims(struct round *round, size_t first)
{
    enum verdict mildest = KILL;
    for (size_t i = first; i < round->victims.count; i++)
        mildest = round->victims.items[i].verdict == KILL ? mildest : ASK;
    for (size_t i = first; i < round->victims.count; i++) {
        round->victims.items[i].verdict = mildest;
        round->victims.items[i].is_needed_in_place = true;
    }
}

static struct node *reserved_node(const struct cluster *cluster, const struct cluster_job *job)
{
    struct node *node = job->reserved_node ? cluster_find_node(cluster, job->reserved_node) : NULL;
    return node && job->share.wants && job_may_use(cluster, job, node) ? node : NULL;
}

static struct node *choose_node(struct round *round, const struct cluster_job *job, size_t first,
                                bool for_newcomer)
{
    struct cluster *cluster = round->cluster;
    struct node *node = room_find(cluster, job);
    node = node ? node : reserved_node(cluster, job);
    if (node)
        return node;
    if (round->victims.count == first) {
        struct victim victim = find_victim(round, job, false, for_newcomer);
        if (!victim.container)
            return NULL;
        take(round, victim);
    }
    return round->victims.items[first].container->node;
}

/* A request that needs several containers' room stays with its worker from then on, as the others
 * would otherwise win back each piece as it came free. */
static bool claim_for(struct round *round, struct cluster_job *job, bool for_newcomer)
{
    size_t first = round->victims.count;
    struct node *node =
        clear_queue(round, job, for_newcomer) ? choose_node(round, job, first, for_newcomer) : NULL;
    if (!node ||
        (!clear_node(round, job, node, for_newcomer) && job->reserved_node != node->info->id)) {
        give_back_from(round, first);
        return false;
    }
    if (round->victims.count > first + 1 && !job->claims.count)
        job->reserved_node = node->info->id;
    if (round->victims.count > first + 1 || job->reserved_node)
        bind_victims(round, first);
    else if (round->victims.count > first)
        round->victims.items[first].is_needed_in_place = for_newcomer;
    bool is_swap = for_newcomer && round->victims.count == first + 1 &&
                   round->victims.items[first].container->job->queue == job->queue;
    claim_make(round->cluster, job, node, is_swap);
    plan(round->cluster, job, 1);
    round->claims++;
    return true;
}

/* Those whose room is on its way stand. */
static void renew_claims(struct round *round)
{
    struct cluster *cluster = round->cluster;
    VEC_EACH (each, &cluster->active) {
        struct cluster_job *job = *each;
        for (size_t i = job->claims.count; i-- > 0;) {
            struct node *node = job->claims.items[i];
            if (!claim_is_wanted(cluster, job, node) || !node_will_hold(node, (struct size){ 0 }) ||
                !queue_has_room(job))
                claim_drop(cluster, job, node);
        }
        if (job->claims.count)
            plan(cluster, job, (int)job->claims.count);
        else if (!reserved_node(cluster, job))
            job->reserved_node = job->times_overtaken = 0;
    }
}

static void claim_for_reservations(struct round *round, bool overtaken_enough)
{
    VEC_EACH (each, &round->cluster->active) {
        struct cluster_job *job = *each;
        if (job->reserved_node && !job->claims.count &&
            (job->times_overtaken >= MOST_OVERTAKEN) == overtaken_enough)
            claim_for(round, job, false);
    }
}

/* The newest first: the others are served in their turn, as containers come free. */
static void claim_for_newcomers(struct round *round)
{
    struct cluster *cluster = round->cluster;
    uint64_t left = max_u64((uint64_t)cluster->size.cores / CORES_FOR_A_NEWCOMER, 1);
    for (size_t i = cluster->active.count; left && i-- > 0;) {
        struct cluster_job *job = cluster->active.items[i];
        if (!job->wanted || job->granted || !job->can_run || !job_is_newcomer(cluster, job))
            continue;
        left -= job->claims.count || claim_for(round, job, true);
    }
}

static void claim_in_turn(struct round *round)
{
    struct cluster *cluster = round->cluster;
    const struct cluster_job *refused = NULL;
    for (struct share *next; round->claims < MOST_CLAIMS && (next = share_next(&cluster->root));) {
        struct cluster_job *job = job_of(next);
        bool hopeless = refused && refused->share.parent == next->parent &&
                        !refused->avoided.count && size_equal(refused->size, job->size);
        if (hopeless || (job->reserved_node && job->claims.count)) {
            set_aside(cluster, next);
        } else if (!claim_for(round, job, false)) {
            set_aside(cluster, next);
            refused = job;
        }
    }
    bring_back(cluster);
}

static void set_recall(struct cluster *cluster, struct container *container, enum recall recall)
{
    if (container->recall != recall)
        announce_allocation(cluster, container->job);
    container->recall = recall;
}

static void pardon_the_rest(struct cluster *cluster, const struct cluster_job *job)
{
    VEC_EACH (container, &job->containers) {
        if ((*container)->recall && !(*container)->is_taken && !(*container)->released) {
            set_recall(cluster, *container, NOT_RECALLED);
            (*container)->doomed_at = 0;
        }
    }
}

static void carry_out(struct cluster *cluster, struct victim victim)
{
    struct container *container = victim.container;
    struct cluster_job *job = container->job;
    job->has_recalls = true;
    set_recall(cluster, container, victim.is_needed_in_place ? RECALLED_ITSELF : RECALLED_OR_OTHER);
    if (victim.verdict != KILL)
        container->doomed_at = 0;
    else if (!container->doomed_at)
        container->doomed_at = cluster->clock.now + cluster->sharing->grace_ms;
    if (container->doomed_at && cluster->clock.now >= container->doomed_at) {
        job->queue->preempted++;
        job->newcomer_until = 0;
        job->times_preempted++;
        container_release(cluster, container);
    }
}

static void end_round(struct round *round)
{
    struct cluster *cluster = round->cluster;
    VEC_EACH (each, &cluster->active) {
        struct cluster_job *job = *each;
        if (job->has_recalls)
            pardon_the_rest(cluster, job);
        job->has_recalls = false;
        job->lineup = NULL;
        if (job->planned)
            plan(cluster, job, -(int)job->planned);
    }
    VEC_EACH (victim, &round->victims) {
        count_victim(round, victim->container, -1);
        carry_out(cluster, *victim);
    }
    vec_free(&round->victims);
    arena_free(&round->arena);
}

void preempt(struct cluster *cluster)
{
    struct round round = { .cluster = cluster };
    renew_claims(&round);
    claim_for_reservations(&round, true);
    claim_for_newcomers(&round);
    claim_for_reservations(&round, false);
    claim_in_turn(&round);
    end_round(&round);
    VEC_EACH (job, &cluster->active)
        for (size_t i = (*job)->claims.count; i-- > 0;)
            if (i < (*job)->claims.count)
                claims_serve(cluster, (*job)->claims.items[i]);
}
