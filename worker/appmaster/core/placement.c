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
    return startable(job, kind) + backups_wanted(job, kind);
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
    struct slot *straggler;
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
                return (struct choice){ phase->retries.items[i], CHOSE_RETRY, i, NULL };
        if (phase->next_fresh < phase->config.tasks)
            return (struct choice){ .task = next_fresh_task(phase), .source = CHOSE_FRESH };
    }
    struct slot *straggler = find_straggler(job, kind, host);
    return (struct choice){ .source = straggler ? CHOSE_BACKUP : CHOSE_NOTHING,
                            .straggler = straggler };
}

/* Finds a busy container that the master wants back, and that another will do for. */
static bool replace_a_recalled(struct job *job)
{
    for (size_t i = job->replaceable.count; i-- > 0;) {
        struct slot *slot = find_slot(job, job->replaceable.items[i]);
        if (slot && slot->state < SLOT_BUSY)
            continue;
        vec_remove(&job->replaceable, i, 1);
        if (slot && slot->state == SLOT_BUSY)
            return slot->is_replaced = true;
    }
    return false;
}

/* A container runs one task first, or one that is slow to start might never do any. Handing back an
 * idle one in place of a busy one saves that one's work. */
static bool hand_back(struct job *job, struct slot *idle)
{
    bool is_owed = idle->has_worked && (idle->is_recalled || replace_a_recalled(job));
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
    if (choice.straggler)
        attempt_back_up(job, slot, choice.straggler);
    else
        attempt_start(job, slot, kind, choice.task);
}

/* Those that had nothing to do before are looked at only if that may have changed. */
static void fill_idle_slots(struct job *job)
{
    id_list *idle = &job->idle;
    size_t kept = job->sweep_is_due || waiting(job, kind_in_turn(job)) ? 0 : job->idle_seen;
    for (size_t i = kept; i < idle->count; i++) {
        struct slot *slot = find_slot(job, idle->items[i]);
        if (slot && slot->state == SLOT_IDLE && !hand_back(job, slot))
            fill(job, slot);
        if (slot && slot->state == SLOT_IDLE && host_at(job, slot->host)->avoided_until)
            slot_release(job, slot);
        if (slot && slot->state == SLOT_IDLE)
            idle->items[kept++] = slot->container;
    }
    idle->count = job->idle_seen = kept;
}

static int compare_progress(const void *left, const void *right)
{
    const struct slot *a = *(struct slot *const *)left, *b = *(struct slot *const *)right;
    if (a->attempt.progress != b->attempt.progress)
        return a->attempt.progress < b->attempt.progress ? -1 : 1;
    return compare_ids(&a->container, &b->container);
}

static void preempt_cheapest(struct job *job, int64_t count)
{
    VEC(struct slot *) victims = { 0 };
    VEC_EACH (slot, &job->slots)
        if (slot_shuffles(slot))
            vec_push(&victims, slot);
    if (victims.count)
        qsort(victims.items, victims.count, sizeof *victims.items, compare_progress);
    VEC_EACH (victim, &victims) {
        if (count > 0 && choose(job, MAP, (*victim)->host).source != CHOSE_NOTHING) {
            count--;
            job->counters.values[COUNTER_PREEMPTED_REDUCES]++;
            slot_release(job, *victim);
        }
    }
    vec_free(&victims);
}

/* Reducers would otherwise sit in the containers that the maps they wait for need. */
static void preempt_for_maps(struct job *job)
{
    int64_t lacking = job->phases[REDUCE].running ? waiting(job, MAP) : 0;
    lacking -= job->slots_in[SLOT_STARTING] + job->slots_in[SLOT_RELEASED];
    if (lacking <= 0)
        job->maps_starved_since = job->clock.now;
    if (job->sweep_is_due && job->clock.now - job->maps_starved_since >= PREEMPT_AFTER_MS)
        preempt_cheapest(job, lacking);
}

/* Where the attempt that is next in line will not go. Returns how many workers that is. */
static size_t list_shunned_nodes(const struct job *job, Pb__TaskKind kind,
                                 uint64_t nodes[REMEMBERED_FAILURES])
{
    const struct phase *phase = &job->phases[kind];
    const uint32_t *hosts = NULL;
    size_t host_count = 0, count = 0;
    if (!startable(job, kind)) {
        const struct slot *straggler = find_straggler(job, kind, NO_HOST);
        hosts = straggler ? &straggler->host : NULL;
        host_count = straggler != NULL;
    } else if (phase->next_fresh == phase->config.tasks) {
        const struct task *next = &phase->tasks[phase->retries.items[phase->retries.count - 1]];
        hosts = next->failed_on;
        host_count = shunned_count(job, next);
    }
    for (size_t i = 0; i < host_count; i++)
        if (!host_at(job, hosts[i])->lost)
            nodes[count++] = host_at(job, hosts[i])->node->id;
    return count;
}

static void state_demand(struct job *job, uint32_t wanted, Pb__TaskKind kind,
                         const uint64_t *shunned, size_t shunned_count)
{
    id_list *avoided = &job->avoided_nodes;
    size_t before = avoided->count - job->blacklisted_nodes;
    const struct phase_config *now = &job->phases[kind].config,
                              *was = &job->phases[job->wanted_kind].config;
    if (wanted != job->wanted || now->memory_mb != was->memory_mb || now->cores != was->cores ||
        !ids_equal(shunned, shunned_count, before ? avoided->items + job->blacklisted_nodes : NULL,
                   before))
        job_ask(job, JOB_DEMAND_CHANGED, 0);
    job->wanted = wanted;
    job->wanted_kind = kind;
    avoided->count = job->blacklisted_nodes;
    for (size_t i = 0; i < shunned_count; i++)
        vec_push(avoided, shunned[i]);
}

static size_t held_slots(const struct job *job)
{
    return job->slots.count - job->slots_in[SLOT_RELEASED];
}

static void release_spare_slots(struct job *job, uint32_t wanted)
{
    for (size_t i = 0; job->sweep_is_due && i < job->slots.count; i++)
        if (job->slots.items[i].state == SLOT_STARTING &&
            host_at(job, job->slots.items[i].host)->avoided_until)
            slot_release(job, &job->slots.items[i]);
    while (held_slots(job) > wanted && job->idle.count) {
        struct slot *slot = find_slot(job, job->idle.items[--job->idle.count]);
        if (slot)
            slot_release(job, slot);
    }
    job->idle_seen = min_u64(job->idle_seen, job->idle.count);
    for (; held_slots(job) > wanted && job->slots_in[SLOT_STARTING]; job->first_starting++)
        if (job->slots.items[job->first_starting].state == SLOT_STARTING)
            slot_release(job, &job->slots.items[job->first_starting]);
}

static void update_demand(struct job *job)
{
    /* Containers for maps start while the sample is taken, and its container runs one of them.
     * Asking for no more than the cluster has keeps the number steady. */
    uint64_t useful =
        phase_is_done(&job->phases[SAMPLE])
            ? (uint64_t)job->slots_in[SLOT_BUSY] + waiting(job, MAP) + waiting(job, REDUCE)
            : max_u64(waiting(job, MAP), 1);
    uint32_t wanted = (uint32_t)min_u64(useful, job->cluster_slots);
    release_spare_slots(job, wanted);
    Pb__TaskKind kind = kind_in_turn(job);
    uint64_t shunned[REMEMBERED_FAILURES];
    state_demand(job, wanted, kind, shunned, list_shunned_nodes(job, kind, shunned));
}

/* What attempts wrote is removed only when none of them is left to write more. */
static void wind_down(struct job *job)
{
    for (size_t i = 0; held_slots(job); i++)
        slot_release(job, &job->slots.items[i]);
    job->blacklisted_nodes = 0;
    state_demand(job, 0, job->wanted_kind, NULL, 0);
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
    fill_idle_slots(job);
    if (job->slots_in[SLOT_BUSY] > (phase_is_done(&job->phases[MAP]) ? 0 : job->shuffling))
        job->worked_at = job->clock.now;
    preempt_for_maps(job);
    update_demand(job);
    news_release(job);
    job->sweep_is_due = false;
}
