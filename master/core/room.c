/* Which workers have room for a container.
 *
 * The active ones are the leaves of a tournament tree. Each entry has the most cores and memory
 * that are free below it, and the least busy worker with any, so a search goes down a single path
 * unless workers are short of different things. */
#include <math.h>

#include "master/core/internal.h"

static const struct room no_room = { .busy = INFINITY };

static struct size unclaimed(const struct node *node)
{
    return size_minus(size_minus(node_size(node), node->used), node->claimed);
}

static struct room room_on(const struct node *node)
{
    struct size spare = unclaimed(node);
    if (node->state != PB__NODE_STATE__ACTIVE || spare.cores <= 0 || spare.memory_mb < 0)
        return no_room;
    return (struct room){ (uint32_t)spare.cores, (uint32_t)spare.memory_mb,
                          (float)node->used.cores / (float)node->info->slots };
}

static void set_leaf(struct room_index *index, size_t seat, struct room room)
{
    size_t at = index->leaves + seat;
    for (index->tree[at] = room; at > 1; at /= 2) {
        struct room a = index->tree[at], b = index->tree[at ^ 1];
        index->tree[at / 2] = (struct room){ (uint32_t)max_u64(a.cores, b.cores),
                                             (uint32_t)max_u64(a.memory_mb, b.memory_mb),
                                             a.busy < b.busy ? a.busy : b.busy };
    }
}

void room_update(struct room_index *index, const struct node *node)
{
    set_leaf(index, node->seat, room_on(node));
}

static void grow(struct room_index *index)
{
    index->leaves = max_u64(2 * index->leaves, 1);
    index->tree = xrealloc(index->tree, 2 * index->leaves * sizeof *index->tree);
    for (size_t i = 0; i < 2 * index->leaves; i++)
        index->tree[i] = no_room;
    VEC_EACH (node, &index->seats)
        room_update(index, *node);
}

void room_add(struct room_index *index, struct node *node)
{
    if (index->seats.count == index->leaves)
        grow(index);
    node->seat = index->seats.count;
    vec_push(&index->seats, node);
    room_update(index, node);
}

void room_remove(struct room_index *index, const struct node *node)
{
    struct node *last = index->seats.items[--index->seats.count];
    last->seat = node->seat;
    index->seats.items[last->seat] = last;
    room_update(index, last);
    set_leaf(index, index->seats.count, no_room);
}

void room_free(struct room_index *index)
{
    vec_free(&index->seats);
    free(index->tree);
}

static bool holds(struct room room, struct size size)
{
    return size_fits(size, (struct size){ room.cores, room.memory_mb });
}

bool room_may_hold(const struct cluster *cluster, struct size size)
{
    return cluster->draining.count || (cluster->room.tree && holds(cluster->room.tree[1], size));
}

static struct node *search(const struct cluster *cluster, const struct cluster_job *job)
{
    const struct room_index *index = &cluster->room;
    size_t pending[64] = { 1 };
    for (size_t count = index->tree != NULL; count;) {
        size_t at = pending[--count];
        if (!holds(index->tree[at], job->size))
            continue;
        if (at < index->leaves) {
            size_t better = 2 * at + (index->tree[2 * at + 1].busy < index->tree[2 * at].busy);
            pending[count++] = better ^ 1;
            pending[count++] = better;
        } else if (job_may_use(cluster, job, index->seats.items[at - index->leaves])) {
            return index->seats.items[at - index->leaves];
        }
    }
    return NULL;
}

static bool has_room(const struct cluster *cluster, const struct cluster_job *job,
                     const struct node *node)
{
    return size_fits(job->size, unclaimed(node)) && job_may_use(cluster, job, node);
}

static struct node *find_preferred(const struct cluster *cluster, const struct cluster_job *job)
{
    VEC_EACH (preference, &job->preferences) {
        struct node *node;
        for (size_t at = SIZE_MAX; preference->containers &&
                                   (node = next_node_called(cluster, preference->worker, &at));) {
            if (has_room(cluster, job, node)) {
                preference->containers--;
                return node;
            }
        }
    }
    return NULL;
}

struct node *room_find(const struct cluster *cluster, const struct cluster_job *job)
{
    struct node *found = find_preferred(cluster, job);
    found = found ? found : search(cluster, job);
    if (!found && job_has_only_draining(cluster, job))
        VEC_EACH (node, &cluster->draining)
            if (has_room(cluster, job, *node))
                return *node;
    return found;
}
