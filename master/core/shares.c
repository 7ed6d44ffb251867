#include "master/core/shares.h"

#include <math.h>

/* Going without a container for this long is worth a container's load. */
#define CREDIT_MS 500.0
#define LONGEST_MEMORY_MS (10 * 60 * 1000.0)
/* Under 1, so that credit never wins a container which preemption would take back. */
#define MOST_HANDICAP 0.98

static double clamp(double value, double low, double high)
{
    return value < low ? low : value > high ? high : value;
}

double share_rank(const struct share *share, int64_t change)
{
    double grain = (double)share->grain;
    double least = share->children.count && !share->is_slow ? -grain : 0;
    double handicap = clamp(grain / 2 - share->credit / CREDIT_MS, least, MOST_HANDICAP * grain);
    return ((double)(share->load + change) + handicap) / share->weight;
}

static bool goes_before(const struct share *a, const struct share *b)
{
    if (a->priority != b->priority)
        return a->priority > b->priority;
    if (a->rank != b->rank)
        return a->rank < b->rank;
    return a->credit != b->credit ? a->credit > b->credit : a->order < b->order;
}

static void put(struct share *share, size_t place)
{
    share->parent->hungry.items[place - 1] = share;
    share->heap_place = place;
}

/* Finds `share` its place in the heap, starting from a vacant one. */
static void sift(struct share *share, size_t place)
{
    struct share **heap = share->parent->hungry.items;
    size_t count = share->parent->hungry.count;
    for (; place > 1 && goes_before(share, heap[place / 2 - 1]); place /= 2)
        put(heap[place / 2 - 1], place);
    for (size_t child; (child = 2 * place) <= count; place = child) {
        child += child < count && goes_before(heap[child], heap[child - 1]);
        if (!goes_before(heap[child - 1], share))
            break;
        put(heap[child - 1], place);
    }
    put(share, place);
}

static void update_in_parent(struct share *share)
{
    struct share *parent = share->parent;
    share->rank = share_rank(share, 0);
    if (share->wants && !share->set_aside) {
        if (!share->heap_place)
            vec_push(&parent->hungry, share);
        sift(share, share->heap_place ? share->heap_place : parent->hungry.count);
    } else if (share->heap_place) {
        struct share *last = parent->hungry.items[--parent->hungry.count];
        if (last != share)
            sift(last, share->heap_place);
        share->heap_place = 0;
    }
    parent->wants = parent->hungry.count > 0;
}

static void update_path(struct share *share)
{
    for (; share->parent; share = share->parent)
        update_in_parent(share);
}

void share_attach(struct share *share, struct share *parent)
{
    share->parent = parent;
    vec_push(&parent->children, share);
}

void share_detach(struct share *share)
{
    share->wants = false;
    update_path(share);
    vec_remove_item(&share->parent->children, share);
    share_free(share);
    share->parent = NULL;
}

void share_free(struct share *share)
{
    vec_free(&share->children);
    vec_free(&share->hungry);
}

static void note_service(struct share *share, uint64_t now)
{
    double served = (double)share->load * (double)(now - share->served_until);
    share->served += served;
    share->served_in_all += served;
    share->served_until = now;
}

void share_add_load(struct share *leaf, int64_t load, uint64_t now)
{
    for (struct share *share = leaf; share->parent; share = share->parent) {
        note_service(share, now);
        share->load += load;
        update_in_parent(share);
    }
}

void share_promise(struct share *leaf, int64_t load, uint64_t now)
{
    share_add_load(leaf, load, now);
    for (struct share *share = leaf; share->parent; share = share->parent)
        share->promised += load;
}

void share_set_want(struct share *leaf, bool wants, int64_t grain)
{
    if (wants == leaf->wants && (!wants || grain == leaf->grain))
        return;
    leaf->wants = wants;
    for (struct share *share = leaf; wants && share; share = share->parent)
        share->grain = grain;
    update_path(leaf);
}

void share_set_aside(struct share *share, bool aside)
{
    share->set_aside = aside;
    update_path(share);
}

struct share *share_next(const struct share *root)
{
    struct share *next = NULL;
    for (const struct share *share = root; share->hungry.count; share = next)
        next = share->hungry.items[0];
    return next;
}

static bool contends(const struct share *share)
{
    return share->wants && !share->capped;
}

/* What a unit of weight was due among the children of that priority, if any of them contends. One
 * that was content with less leaves the rest to the others. */
static double fair_level(const struct share *parent, uint32_t priority)
{
    double level = 0;
    for (size_t content = SIZE_MAX, before = 0; content != before;) {
        double served = 0, weight = 0;
        before = content;
        content = 0;
        VEC_EACH (each, &parent->children) {
            const struct share *child = *each;
            if (child->priority != priority ||
                (!contends(child) && child->served <= level * child->weight)) {
                content++;
            } else {
                served += child->served;
                weight += child->weight;
            }
        }
        level = fmax(level, served / weight);
    }
    return level;
}

static void settle_children(struct share *parent, uint64_t now)
{
    const struct share *first = NULL;
    VEC_EACH (child, &parent->children) {
        note_service(*child, now);
        if (contends(*child) && (!first || (*child)->priority > first->priority))
            first = *child;
    }
    double level = first ? fair_level(parent, first->priority) : 0;
    VEC_EACH (each, &parent->children) {
        struct share *child = *each;
        double gain = level * child->weight - child->served;
        double most = (double)child->grain * LONGEST_MEMORY_MS;
        if (!first)
            child->credit /= 2;
        else if (child->priority == first->priority && (contends(child) || gain < 0))
            child->credit = clamp(child->credit + gain, -most, most);
        child->served = 0;
        update_in_parent(child);
    }
}

void shares_settle(struct share *root, uint64_t now)
{
    settle_children(root, now);
    VEC_EACH (queue, &root->children) {
        settle_children(*queue, now);
        VEC_EACH (user, &(*queue)->children)
            settle_children(*user, now);
    }
}
