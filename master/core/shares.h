/* A tree of weighted shares: the cluster, its queues, their users, and their jobs.
 *
 * Siblings are ranked by load over weight. Containers come whole, so a share also earns credit for
 * the time that it has less than its part, which can move it by up to one container: over time,
 * weights of 2 and 1 split even a single core that way. A queue or user whose tasks are short can
 * have one more on top, as an advance that makes up for what it missed. Finding who is next takes a
 * step for each level, and a change takes a heap operation on each. */
#pragma once

#include <stdbool.h>

#include "base/vec.h"

struct share {
    struct share *parent;
    double weight;
    uint32_t priority; /* the higher goes first, whatever the loads */
    uint64_t order;    /* the lower wins a tie */
    VEC(struct share *) children;

    int64_t load;
    int64_t promised; /* the part of that load whose containers others still hold */
    int64_t grain;    /* the load of the container that was last asked for */
    bool wants;       /* a leaf does; another share has a child in `hungry` */
    bool capped;      /* by a limit of its own, so that its want earns no credit */
    bool is_slow;     /* it runs tasks that could not be waited for, so it gets no advance */
    bool set_aside;

    double credit, served, served_in_all; /* load times ms */
    uint64_t served_until;
    double rank;
    VEC(struct share *) hungry; /* a heap */
    size_t heap_place;          /* in the parent's, from 1 */
};

/* `share` is zeroed but for its weight, priority and order. */
void share_attach(struct share *share, struct share *parent);
/* It must have no load and no children. */
void share_detach(struct share *share);
void share_free(struct share *share);

/* These three are for a leaf, and count for its ancestors. */
void share_add_load(struct share *leaf, int64_t load, uint64_t now);
void share_promise(struct share *leaf, int64_t load, uint64_t now);
void share_set_want(struct share *leaf, bool wants, int64_t grain);
/* Hides it and all below it from share_next(), or shows them again. */
void share_set_aside(struct share *share, bool aside);

/* The leaf whose turn it is, or NULL. */
struct share *share_next(const struct share *root);
/* Its rank if its load changed by that much. The lower is served first. */
double share_rank(const struct share *share, int64_t change);
/* Turns what each has been served since the last call into credit. Nothing may be set aside. */
void shares_settle(struct share *root, uint64_t now);
