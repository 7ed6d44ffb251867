/* The conversation with the master: what the job asks for, and what it has been given. */
#include "base/sharing.h"
#include "worker/appmaster/core/internal.h"

#define MOST_FAILED_STARTS 8
#define NEW_WORK_MS 250 /* the master takes a task that is not listed to have just begun */

static bool is_among_sorted(const uint64_t *ids, size_t count, uint64_t id)
{
    return count && bsearch(&id, ids, count, sizeof id, compare_ids);
}

static bool is_live(const Pb__Allocation *allocation, uint64_t node)
{
    return allocation->lists_live_nodes
               ? is_among_sorted(allocation->live_nodes, allocation->n_live_nodes, node)
               : !ids_include(allocation->lost_nodes, allocation->n_lost_nodes, node);
}

static bool is_granted(const Pb__Allocation *allocation, uint64_t container)
{
    return is_among_sorted(allocation->containers, allocation->n_containers, container);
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

/* Every slot that the job could use has its chance. */
static uint32_t allowed_failed_starts(const struct job *job)
{
    uint32_t tried_nodes = 0, tried_slots = 0;
    VEC_EACH (host, &job->hosts) {
        if (host->has_failed_to_start && host_is_fit(host)) {
            tried_nodes++;
            tried_slots += host->node->slots;
        }
    }
    bool tried_all = tried_nodes && tried_nodes >= job->fit_nodes;
    return MOST_FAILED_STARTS + (tried_all ? tried_slots : job->cluster_slots);
}

static void on_failed_start(struct job *job, uint32_t host, const Pb__ContainerExit *exit)
{
    struct slice log = slice_of_field(exit->log_tail);
    host_at(job, host)->has_failed_to_start = true;
    host_avoid(job, host);
    bool hopeless = ++job->failed_starts >= allowed_failed_starts(job);
    if (job->stage == JOB_RUNNING && (hopeless || (job->has_successor && seems_cut_off(job)))) {
        job_fail(job, "containers keep failing to start, last on %s: %s\n%.*s",
                 host_at(job, host)->node->name, exit->cause, (int)log.size, log.data);
        job_hand_over(job);
    }
}

static void on_container_gone(struct job *job, struct slot *slot, const Pb__ContainerExit *exit,
                              const Pb__Allocation *allocation)
{
    job->counters.values[COUNTER_PREEMPTED] +=
        slot->state == SLOT_BUSY && slot->is_recalled && !exit &&
        is_live(allocation, host_at(job, slot->host)->node->id);
    if (slot->state == SLOT_BUSY && exit)
        attempt_fail(job, slot, ERR_USER_CODE, exit->cause, slice_of_field(exit->log_tail));
    else if (slot->state == SLOT_BUSY)
        attempt_abandon(job, slot);
    else if (slot->state == SLOT_STARTING && exit)
        on_failed_start(job, slot->host, exit);
}

static void note_recall(struct slot *slot, const Pb__Allocation *allocation)
{
    slot->any_will_do = is_among_sorted(allocation->recalled_or_other,
                                        allocation->n_recalled_or_other, slot->container);
    slot->is_recalled =
        slot->any_will_do ||
        is_among_sorted(allocation->recalled, allocation->n_recalled, slot->container);
    slot->is_replaced &= slot->any_will_do;
}

static void note_draining(struct job *job, const Pb__Allocation *allocation)
{
    id_list_assign(&job->draining_nodes, allocation->draining_nodes, allocation->n_draining_nodes);
    VEC_EACH (host, &job->hosts)
        host->draining = false;
    VEC_EACH (id, &job->draining_nodes) {
        struct host *host = host_at(job, find_host(job, *id));
        host->draining = !host->lost;
    }
}

static bool is_gone(const struct job *job, const struct slot *slot,
                    const Pb__Allocation *allocation)
{
    return !is_granted(allocation, slot->container) && !host_at(job, slot->host)->unconfirmed;
}

/* Ending an attempt looks up other slots, so none moves until all of that is done. */
static void update_slots(struct job *job, const Pb__Allocation *allocation)
{
    const Pb__ContainerExit **exits = xcalloc(job->slots.count, sizeof *exits);
    for (size_t i = 0; i < allocation->n_exits; i++) {
        const struct slot *slot = find_slot(job, allocation->exits[i]->id);
        if (slot)
            exits[slot - job->slots.items] = allocation->exits[i];
    }
    size_t first_gone = job->slots.count;
    job->replaceable.count = 0;
    for (size_t i = job->slots.count; i-- > 0;) {
        struct slot *slot = &job->slots.items[i];
        if (is_granted(allocation, slot->container)) {
            note_recall(slot, allocation);
        } else if (is_gone(job, slot, allocation)) {
            on_container_gone(job, slot, exits[i], allocation);
            first_gone = i;
        }
        if (slot->any_will_do && !slot->is_replaced)
            vec_push(&job->replaceable, slot->container);
    }
    free(exits);
    size_t kept = first_gone;
    for (size_t i = first_gone; i < job->slots.count; i++) {
        if (is_gone(job, &job->slots.items[i], allocation))
            slot_forget(job, &job->slots.items[i]);
        else
            job->slots.items[kept++] = job->slots.items[i];
    }
    job->slots.count = kept;
    job->first_starting = 0;
}

static void lose_hosts(struct job *job, const Pb__Allocation *allocation)
{
    uint64_t first_needed = first_needed_position(job);
    VEC_EACH (host, &job->hosts) {
        if (!host->lost && !host->unconfirmed && !is_live(allocation, host->node->id)) {
            host->lost = true;
            lose_outputs_on(job, (uint32_t)(host - job->hosts.items), first_needed);
        }
    }
}

void apply_allocation(struct job *job, const Pb__Allocation *allocation)
{
    job->applied_version = allocation->partial ? 0 : allocation->version;
    job->fit_nodes = allocation->fit_nodes;
    /* What the job was admitted with: a private cluster may have fewer than it asked for. */
    for (struct phase *phase = job->phases; phase < job->phases + TASK_KINDS; phase++)
        phase->config.cores = (uint32_t)min_u64(phase->config.cores, allocation->task_cores);
    for (size_t i = 0; i < allocation->n_grants; i++)
        if (!find_slot(job, allocation->grants[i]->container))
            slot_add(job, allocation->grants[i]);
    note_draining(job, allocation);
    VEC_EACH (host, &job->hosts) {
        if (host->lost)
            continue;
        uint64_t id = host->node->id;
        host->small = host->node->memory_mb < allocation->task_memory_mb ||
                      host->node->slots < allocation->task_cores;
        host->unconfirmed = allocation->partial && !is_live(allocation, id) &&
                            !ids_include(allocation->lost_nodes, allocation->n_lost_nodes, id);
    }
    update_slots(job, allocation);
    lose_hosts(job, allocation);
    job->blacklist_good_to = 0;
    job->sweep_is_due = true;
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

static void list_work(const struct job *job, Pb__Allocate *request, struct arena *arena)
{
    VEC_EACH (slot, &job->slots) {
        if (slot->state != SLOT_BUSY)
            continue;
        if (job->clock.now - slot->attempt.started_at > NEW_WORK_MS) {
            message_append(arena, request, working, slot->container);
            message_append(arena, request, working_ms, job->clock.now - slot->attempt.started_at);
        }
        if (task_of(job, slot->attempt.id)->attempts >= SHELTER_AFTER) {
            request->has_sheltered = true;
            request->sheltered = slot->container;
        }
    }
}

/* With those that it has never used, which may have an earlier step's or AppMaster's files. */
static void list_spared_nodes(const struct job *job, Pb__Allocate *request, struct arena *arena)
{
    VEC_EACH (id, &job->draining_nodes) {
        const struct host *host = host_at(job, find_host(job, *id));
        if (!host->draining || host->is_spared)
            message_append(arena, request, spared_nodes, *id);
    }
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
    request->has_cores = request->has_applied_version = true;
    request->cores = job->phases[job->wanted_kind].config.cores;
    request->memory_mb = job->phases[job->wanted_kind].config.memory_mb;
    request->applied_version = job->applied_version;
    list_work(job, request, arena);
    list_spared_nodes(job, request, arena);
    list_preferences(job, request, arena);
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
