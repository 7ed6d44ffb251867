/* Which task goes to which container, and how many containers the job should have. */
#include <math.h>

#include "worker/appmaster/core/internal.h"

/* How long a map that must run again waits for a new container before it takes a reducer's. */
#define PREEMPT_AFTER_MS 100
/* A job that stands still for this long stops insisting that retries change workers. */
#define CHOOSY_FOR_MS 2000

static uint32_t startable(const struct job *job, Pb__TaskKind kind)
{
    const struct phase *maps = &job->phases[MAP];
    bool too_early = kind == REDUCE && maps->done < ceil(job->slow_start * maps->config.tasks);
    return too_early ? 0 : phase_pending(&job->phases[kind]);
}

/* Attempts that would start now if they had containers. */
static uint32_t waiting(const struct job *job, Pb__TaskKind kind)
{
    uint32_t count = startable(job, kind);
    VEC_EACH (slot, &job->slots)
        count += wants_backup(job, slot, kind);
    return count;
}

static Pb__TaskKind kind_in_turn(const struct job *job)
{
    return !phase_is_done(&job->phases[SAMPLE]) ? SAMPLE : waiting(job, MAP) ? MAP : REDUCE;
}

/* How many of the hosts in `failed_on` the task keeps away from, with somewhere left to go. */
static size_t shunned_count(const struct job *job, const struct task *task)
{
    size_t count = 0;
    for (uint32_t open = job->open_nodes; count < REMEMBERED_FAILURES; count++)
        if (host_is_open(host_at(job, task->failed_on[count])) && --open == 0)
            break;
    return job->clock.now - job->worked_at < CHOOSY_FOR_MS ? count : 0;
}

static bool shuns(const struct job *job, const struct task *task, uint32_t host)
{
    for (size_t i = shunned_count(job, task); i-- > 0;)
        if (task->failed_on[i] == host)
            return true;
    return false;
}

struct choice {
    uint32_t task;
    enum {
        CHOSE_NOTHING,
        CHOSE_RETRY,
        CHOSE_FRESH,
        CHOSE_BACKUP
    } source;
    size_t retry; /* its place among those */
};

static uint32_t next_fresh_task(const struct phase *phase)
{
    return phase->config.order ? phase->config.order[phase->next_fresh] : phase->next_fresh;
}

static struct choice choose(const struct job *job, Pb__TaskKind kind, uint32_t host)
{
    const struct phase *phase = &job->phases[kind];
    if (host_at(job, host)->avoided_until)
        return (struct choice){ .source = CHOSE_NOTHING };
    if (startable(job, kind)) {
        for (size_t i = phase->retries.count; i-- > 0;)
            if (!shuns(job, &phase->tasks[phase->retries.items[i]], host))
                return (struct choice){ phase->retries.items[i], CHOSE_RETRY, i };
        if (phase->next_fresh < phase->config.tasks)
            return (struct choice){ .task = next_fresh_task(phase), .source = CHOSE_FRESH };
    }
    VEC_EACH (slot, &job->slots)
        if (wants_backup(job, slot, kind) &&
            host_at(job, slot->host)->node->id != host_at(job, host)->node->id)
            return (struct choice){ .task = slot->attempt.id.task, .source = CHOSE_BACKUP };
    return (struct choice){ .source = CHOSE_NOTHING };
}

/* A container runs one task first, or one that is slow to start might never do any. Handing back an
 * idle one in place of a busy one saves that one's work. */
static bool hand_back(struct job *job, struct slot *idle)
{
    bool is_owed = idle->is_recalled && idle->has_worked;
    VEC_EACH (slot, &job->slots)
        if (!is_owed && idle->has_worked && slot->state == SLOT_BUSY && slot->any_will_do &&
            !slot->is_replaced)
            is_owed = slot->is_replaced = true;
    if (!is_owed && !host_at(job, idle->host)->draining)
        return false;
    job->counters.values[COUNTER_HANDED_BACK]++;
    slot_release(job, idle);
    return true;
}

static void fill(struct job *job, struct slot *slot)
{
    Pb__TaskKind kind = kind_in_turn(job);
    struct phase *phase = &job->phases[kind];
    struct choice choice = choose(job, kind, slot->host);
    bool fits = slot->memory_mb >= phase->config.memory_mb && slot->cores >= phase->config.cores;
    if (fits && kind == MAP && choice.source == CHOSE_FRESH) {
        fits = bring_local_map_forward(job, slot->host);
        choice.task = next_fresh_task(phase);
    }
    if (choice.source == CHOSE_NOTHING || !fits) {
        if (waiting(job, kind)) /* for a container elsewhere, or a larger one */
            slot_release(job, slot);
        return;
    }
    if (choice.source == CHOSE_RETRY)
        vec_remove(&phase->retries, choice.retry, 1);
    phase->next_fresh += choice.source == CHOSE_FRESH;
    attempt_start(job, slot, kind, choice.task);
}

static bool is_shuffling(const struct slot *slot)
{
    return slot_runs(slot, REDUCE) && slot->attempt.needs_from != UINT64_MAX;
}

static struct slot *cheapest_victim(const struct job *job)
{
    struct slot *victim = NULL;
    VEC_EACH (slot, &job->slots)
        if (is_shuffling(slot) && (!victim || slot->attempt.progress < victim->attempt.progress) &&
            choose(job, MAP, slot->host).source != CHOSE_NOTHING)
            victim = slot;
    return victim;
}

/* Reducers would otherwise sit in the containers that the maps they wait for need. */
static void preempt_for_maps(struct job *job)
{
    int64_t lacking = job->phases[REDUCE].running ? waiting(job, MAP) : 0;
    VEC_EACH (slot, &job->slots)
        lacking -= slot->state == SLOT_STARTING || slot->state == SLOT_RELEASED;
    if (lacking <= 0)
        job->maps_starved_since = job->clock.now;
    if (job->clock.now - job->maps_starved_since < PREEMPT_AFTER_MS)
        return;
    for (struct slot *victim; lacking > 0 && (victim = cheapest_victim(job)); lacking--) {
        job->counters.values[COUNTER_PREEMPTED_REDUCES]++;
        slot_release(job, victim);
    }
}

static void add_node_of(const struct job *job, uint32_t host, id_list *nodes)
{
    if (!host_at(job, host)->lost)
        vec_push(nodes, host_at(job, host)->node->id);
}

/* The blacklist, and where the attempt that is next in line will not go. */
static void list_unwanted_nodes(const struct job *job, Pb__TaskKind kind, id_list *nodes)
{
    const struct phase *phase = &job->phases[kind];
    for (uint32_t host = 0; host < job->hosts.count; host++)
        if (host_at(job, host)->avoided_until)
            add_node_of(job, host, nodes);
    if (!startable(job, kind)) {
        VEC_EACH (slot, &job->slots) {
            if (wants_backup(job, slot, kind)) {
                add_node_of(job, slot->host, nodes);
                break;
            }
        }
    } else if (phase->next_fresh == phase->config.tasks) {
        const struct task *next = &phase->tasks[phase->retries.items[phase->retries.count - 1]];
        for (size_t i = shunned_count(job, next); i-- > 0;)
            add_node_of(job, next->failed_on[i], nodes);
    }
}

static void state_demand(struct job *job, uint32_t wanted, Pb__TaskKind kind, id_list unwanted)
{
    id_list *before = &job->avoided_nodes;
    const struct phase_config *now = &job->phases[kind].config,
                              *was = &job->phases[job->wanted_kind].config;
    if (wanted != job->wanted || now->memory_mb != was->memory_mb || now->cores != was->cores ||
        unwanted.count != before->count ||
        (before->count &&
         memcmp(unwanted.items, before->items, before->count * sizeof(uint64_t)) != 0))
        job_ask(job, JOB_DEMAND_CHANGED, 0);
    job->wanted = wanted;
    job->wanted_kind = kind;
    vec_free(before);
    *before = unwanted;
}

static void update_demand(struct job *job)
{
    uint32_t busy = 0, held = 0;
    VEC_EACH (slot, &job->slots) {
        busy += slot->state == SLOT_BUSY;
        held += slot->state != SLOT_RELEASED;
    }
    /* Containers for maps start while the sample is taken, and its container runs one of them.
     * Asking for no more than the cluster has keeps the number steady. */
    uint64_t useful = phase_is_done(&job->phases[SAMPLE])
                          ? (uint64_t)busy + waiting(job, MAP) + waiting(job, REDUCE)
                          : max_u64(waiting(job, MAP), 1);
    uint32_t wanted = (uint32_t)min_u64(useful, job->cluster_slots);
    VEC_EACH (slot, &job->slots) {
        if ((slot->state == SLOT_STARTING || slot->state == SLOT_IDLE) &&
            (held > wanted || host_at(job, slot->host)->avoided_until)) {
            held--;
            slot_release(job, slot);
        }
    }
    Pb__TaskKind kind = kind_in_turn(job);
    id_list unwanted = { 0 };
    list_unwanted_nodes(job, kind, &unwanted);
    state_demand(job, wanted, kind, unwanted);
}

/* What attempts wrote is removed only when none of them is left to write more. */
static void wind_down(struct job *job)
{
    VEC_EACH (slot, &job->slots)
        slot_release(job, slot);
    state_demand(job, 0, job->wanted_kind, (id_list){ 0 });
    if (!job->ending &&
        (job->stage == JOB_TASKS_DONE || job->stage == JOB_HANDED_OVER || !job->slots.count)) {
        job->ending = true;
        job_ask(job, JOB_END, 0);
    }
}

void place_tasks(struct job *job)
{
    if (job->stage == JOB_RUNNING && phase_is_done(&job->phases[last_phase(job)]))
        job->stage = JOB_TASKS_DONE;
    if (job->stage > JOB_RUNNING)
        wind_down(job);
    if (job->stage != JOB_RUNNING)
        return;
    review_hosts(job);
    VEC_EACH (slot, &job->slots) {
        if (slot->state == SLOT_IDLE && !hand_back(job, slot))
            fill(job, slot);
        if (slot->state == SLOT_BUSY && (!is_shuffling(slot) || phase_is_done(&job->phases[MAP])))
            job->worked_at = job->clock.now;
    }
    preempt_for_maps(job);
    update_demand(job);
}
