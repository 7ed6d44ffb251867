#include "tests/fuzz/live_job.h"

#include "base/clock.h"
#include "worker/appmaster/core/journal.h"

#define NODES 3
#define MOST_GRANTS 4
#define MOST_ROUNDS 5000

/* A master that grants what is asked for, on the nodes that are still there. */
static struct {
    Pb__Allocation allocation;
    Pb__Grant *grants[MOST_GRANTS];
    uint64_t nodes[NODES], containers[MOST_GRANTS], last_container;
} granter;

static void take_back(size_t index)
{
    size_t later = --granter.allocation.n_grants - index;
    memmove(granter.grants + index, granter.grants + index + 1, later * sizeof *granter.grants);
}

static void grant(uint32_t memory_mb)
{
    Pb__Grant *grant = message_new(&fuzz_arena, &pb__grant__descriptor);
    grant->container = ++granter.last_container;
    grant->cores = 1;
    grant->memory_mb = memory_mb;
    grant->node = message_new(&fuzz_arena, &pb__node__descriptor);
    grant->node->id = granter.nodes[grant->container % granter.allocation.n_live_nodes];
    grant->node->name = grant->node->address = "worker:1";
    grant->node->slots = MOST_GRANTS;
    grant->node->memory_mb = MOST_GRANTS * memory_mb;
    granter.grants[granter.allocation.n_grants++] = grant;
}

void allocate(struct job *job)
{
    Pb__Allocation *allocation = &granter.allocation;
    const Pb__Allocate *request = job_next_request(job, false, &fuzz_arena);
    for (size_t i = allocation->n_grants; i-- > 0;) {
        bool is_gone = granter.grants[i]->node->id > allocation->n_live_nodes;
        for (size_t k = 0; k < request->n_released; k++)
            is_gone |= request->released[k] == granter.grants[i]->container;
        if (is_gone)
            take_back(i);
    }
    while (allocation->n_grants < min_u64(request->wanted, MOST_GRANTS))
        grant(request->memory_mb);
    allocation->n_containers = allocation->n_grants;
    for (size_t i = 0; i < allocation->n_grants; i++)
        granter.containers[i] = granter.grants[i]->container;
    allocation->fit_nodes = allocation->n_live_nodes;
    allocation->version++;
    job_take_allocation(job, allocation, now_ms());
}

static bool keep_output(void *context, const Pb__TaskResult *result)
{
    (void)context, (void)result;
    return true;
}

void start_job(struct slice *input, struct job *job)
{
    granter.allocation = (Pb__Allocation)PB__ALLOCATION__INIT;
    granter.allocation.state = PB__JOB_STATE__RUNNING;
    granter.allocation.cluster_slots = MOST_GRANTS;
    granter.allocation.grants = granter.grants;
    granter.allocation.containers = granter.containers;
    granter.allocation.task_cores = granter.allocation.lists_live_nodes = 1;
    granter.allocation.live_nodes = granter.nodes;
    for (size_t i = 0; i < NODES; i++)
        granter.nodes[granter.allocation.n_live_nodes++] = i + 1;
    granter.last_container = 0;

    Pb__JournalPlan plan = draw_plan(input);
    struct job_config config = config_of_plan(&plan);
    for (size_t kind = 0; kind < TASK_KINDS; kind++) {
        config.phases[kind].speculative = draw_below(input, 2);
        config.phases[kind].max_failed_percent = 50 * draw_below(input, 3);
    }
    struct buf journal = { 0 };
    journal_inherit(&journal, &plan, SLICE_EMPTY, keep_output, NULL);
    job_init(job, FUZZ_JOB, 1, 1, now_ms());
    allocate(job);
    job_start(job, &config, &journal, now_ms());
}

/* Mostly, a call comes from a container that the job has, and is about that one's attempt. */
static void aim(struct slice *input, const struct job *job, uint64_t *container,
                Pb__AttemptId *attempt)
{
    size_t index = draw_below(input, MOST_GRANTS + 1);
    if (index >= job->slots.count)
        return;
    *container = job->slots.items[index].container;
    if (attempt)
        *attempt = attempt_id_message(job->slots.items[index].attempt.id);
}

Pb__NextTask *draw_next_task(struct slice *input, const struct job *job)
{
    Pb__NextTask *request = draw_message(input, &pb__next_task__descriptor, (struct chooser){ 0 });
    aim(input, job, &request->container, request->result ? request->result->attempt : NULL);
    return request;
}

Pb__Progress *draw_progress(struct slice *input, const struct job *job)
{
    Pb__Progress *request = draw_message(input, &pb__progress__descriptor, (struct chooser){ 0 });
    aim(input, job, &request->container, request->attempt);
    return request;
}

Pb__GetMapOutputs *draw_get_map_outputs(struct slice *input, const struct job *job)
{
    Pb__GetMapOutputs *request =
        draw_message(input, &pb__get_map_outputs__descriptor, (struct chooser){ 0 });
    aim(input, job, &request->container, request->reduce);
    return request;
}

void tick(struct job *job)
{
    fuzz_pass_time(200);
    job_tick(job, now_ms());
}

void lose_container_or_node(struct slice *input)
{
    size_t index = draw_below(input, MOST_GRANTS + 1);
    if (index < granter.allocation.n_grants)
        take_back(index);
    else if (granter.allocation.n_live_nodes > 1)
        granter.allocation.n_live_nodes--;
}

static void succeed(struct job *job, const struct slot *slot)
{
    Pb__AttemptId attempt = attempt_id_message(slot->attempt.id);
    Pb__TaskResult result = PB__TASK_RESULT__INIT;
    result.attempt = &attempt;
    Pb__NextTask request = PB__NEXT_TASK__INIT;
    request.container = slot->container;
    request.result = slot->state == SLOT_BUSY ? &result : NULL;
    job_container_ready(job, &request, false, now_ms());
}

void work_honestly(struct job *job)
{
    for (size_t round = 0; round < MOST_ROUNDS && job->stage == JOB_RUNNING; round++) {
        allocate(job);
        VEC_EACH (slot, &job->slots)
            succeed(job, slot);
        tick(job);
        job->actions.count = 0;
    }
}

void check_map_outputs(const struct job *job, const Pb__MapOutputs *reply)
{
    for (size_t i = 0; i < reply->n_outputs; i++)
        REQUIRE(!reply->outputs[i]->has_node || reply->outputs[i]->node + 1 < job->hosts.count);
    for (size_t i = 0; i < reply->n_runs; i++)
        REQUIRE(reply->runs[i]->position + reply->runs[i]->count <= reply->next);
}
