/* The conversation with the master: what the job asks for, and what it has been given. */
#include "worker/appmaster/core/internal.h"

#define MOST_FAILED_STARTS 8

static int compare_ids(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

static bool is_live(const Pb__Allocation *allocation, uint64_t node)
{
    return allocation->n_live_nodes && bsearch(&node, allocation->live_nodes,
                                               allocation->n_live_nodes, sizeof node, compare_ids);
}

static bool is_granted(const Pb__Allocation *allocation, uint64_t container)
{
    for (size_t i = 0; i < allocation->n_grants; i++)
        if (allocation->grants[i]->container == container)
            return true;
    return false;
}

/* Whether it is rather this worker that the others cannot reach. */
static bool seems_cut_off(const struct job *job)
{
    size_t failed = 0;
    VEC_EACH (host, &job->hosts) {
        if (host->lost || host->node->id == job->own_node)
            continue;
        if (host->has_called)
            return false;
        failed += host->has_failed_to_start;
    }
    return failed >= 2;
}

static void on_failed_start(struct job *job, uint32_t host, const Pb__ContainerExit *exit)
{
    struct slice log = slice_of_field(exit->log_tail);
    host_at(job, host)->has_failed_to_start = true;
    host_avoid(job, host);
    /* Every worker has its chance. */
    bool hopeless = ++job->failed_starts >= MOST_FAILED_STARTS + job->cluster_slots;
    if (job->stage == JOB_RUNNING && (hopeless || (job->has_successor && seems_cut_off(job)))) {
        job_fail(job, "containers keep failing to start, last on %s: %s\n%.*s",
                 host_at(job, host)->node->name, exit->cause, (int)log.size, log.data);
        job_hand_over(job);
    }
}

static void on_container_gone(struct job *job, struct slot *slot, const Pb__Allocation *allocation)
{
    const Pb__ContainerExit *exit = NULL;
    for (size_t i = 0; i < allocation->n_exits; i++)
        if (allocation->exits[i]->id == slot->container)
            exit = allocation->exits[i];
    if (slot->state == SLOT_BUSY && exit)
        attempt_fail(job, slot, ERR_USER_CODE, exit->cause, slice_of_field(exit->log_tail));
    else if (slot->state == SLOT_BUSY)
        attempt_abandon(job, slot);
    else if (slot->state == SLOT_STARTING && exit)
        on_failed_start(job, slot->host, exit);
}

static void add_slots(struct job *job, const Pb__Allocation *allocation)
{
    for (size_t i = 0; i < allocation->n_grants; i++) {
        const Pb__Grant *grant = allocation->grants[i];
        if (find_slot(job, grant->container))
            continue;
        struct slot slot = { .container = grant->container,
                             .host = host_index(job, grant->node),
                             .memory_mb = grant->memory_mb,
                             .heard_at = job->clock.now };
        vec_push(&job->slots, slot);
        job_ask(job, JOB_SLOT_CHANGED, grant->container);
        job->counters.values[COUNTER_CONTAINERS]++;
    }
}

void apply_allocation(struct job *job, const Pb__Allocation *allocation)
{
    job->fit_nodes = (uint32_t)(allocation->n_live_nodes - allocation->n_small_nodes);
    add_slots(job, allocation);
    VEC_EACH (host, &job->hosts) {
        if (host->lost)
            continue;
        uint64_t id = host->node->id;
        host->small = ids_include(allocation->small_nodes, allocation->n_small_nodes, id);
        host->unconfirmed = allocation->partial && !is_live(allocation, id) &&
                            !ids_include(allocation->lost_nodes, allocation->n_lost_nodes, id);
    }
    for (size_t i = job->slots.count; i-- > 0;) {
        struct slot *slot = &job->slots.items[i];
        if (!is_granted(allocation, slot->container) && !host_at(job, slot->host)->unconfirmed) {
            on_container_gone(job, slot, allocation);
            vec_remove(&job->slots, i, 1);
        }
    }
    VEC_EACH (host, &job->hosts) {
        if (!host->lost && !host->unconfirmed && !is_live(allocation, host->node->id)) {
            host->lost = true;
            lose_outputs_on(job, (uint32_t)(host - job->hosts.items));
        }
    }
}

void job_take_allocation(struct job *job, const Pb__Allocation *allocation, uint64_t now)
{
    awake_clock_advance(&job->clock, now);
    if (allocation->version <= job->seen_version || job->ending) {
        job->seen_version = max_u64(job->seen_version, allocation->version);
        return;
    }
    job->seen_version = allocation->version;
    job->has_successor = allocation->has_successor;
    job->cluster_slots =
        (uint32_t)max_u64(allocation->cluster_slots, allocation->partial ? job->cluster_slots : 1);
    if (allocation->state != PB__JOB_STATE__RUNNING && job->stage <= JOB_RUNNING)
        job->stage = JOB_STOPPED;
    if (job->planned) {
        apply_allocation(job, allocation);
    } else {
        arena_free(&job->allocation_arena);
        job->first_allocation = message_clone(&job->allocation_arena, &allocation->base);
    }
    if (job->stage == JOB_NEW) {
        job->stage = JOB_PLANNING;
        job_ask(job, JOB_PLAN, 0);
    }
    place_tasks(job);
}

Pb__Allocate *job_next_request(struct job *job, bool wait, struct arena *arena)
{
    Pb__Allocate *request = message_new(arena, &pb__allocate__descriptor);
    request->job = (char *)job->id;
    request->epoch = job->epoch;
    request->wait = wait;
    request->sequence = ++job->sequence;
    request->seen_version = job->seen_version;
    request->wanted = job->wanted;
    request->memory_mb = job->wanted_memory_mb;
    request->avoided_nodes = job->avoided_nodes.items;
    request->n_avoided_nodes = job->avoided_nodes.count;
    VEC_EACH (slot, &job->slots) {
        if (slot->state == SLOT_RELEASED)
            message_append(arena, request, released, slot->container);
        else if (host_at(job, slot->host)->unconfirmed && request->wanted)
            request->wanted--; /* the master does not count it yet */
    }
    return request;
}
