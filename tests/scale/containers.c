/* Task containers that make every call a real one would, and only wait in between. The first
 * reducer runs the production fetch plan. For all of them to would be the data plane's work. */
#include "engine/output_list.h"
#include "monitor/trace.h"
#include "tests/scale/large_job.h"
#include "worker/task/core/fetch.h"

#define START_MS 200
#define PROGRESS_MS 500
#define MAP_MS 2000 /* give or take a quarter */
#define REDUCE_MS 10000
#define STRAGGLER_ONE_IN 1000 /* and takes ten times as long */
#define WHEEL_MS 1024

struct task_container {
    uint64_t id;
    struct stand_in_worker *worker;
    bool has_started, is_busy, is_over;
    bool polls, is_held;
    Pb__AttemptId attempt;
    uint64_t began_at, ends_at, reports_at, wakes_at, polled_at;
    Pb__GetMapOutputs poll;
    struct fetch_plan *plan;
};

typedef VEC(struct task_container *) task_containers;

static struct {
    task_containers all, wheel[WHEEL_MS], held_polls;
    struct buf *output_lists; /* by worker */
    uint32_t checked_maps;
    uint64_t draws;
} state;

static uint64_t draw_below(uint64_t limit)
{
    state.draws = state.draws * 6364136223846793005 + 1442695040888963407;
    return (state.draws >> 33) % limit;
}

static void wake_at(struct task_container *container, uint64_t time)
{
    container->wakes_at = max_u64(time, simulated.now + 1);
    vec_push(&state.wheel[container->wakes_at % WHEEL_MS], container);
}

static struct buf *output_list_of(const struct stand_in_worker *worker)
{
    if (!state.output_lists)
        state.output_lists = xcalloc(simulated.worker_count, sizeof *state.output_lists);
    return &state.output_lists[worker - simulated.workers];
}

static Pb__Trace *describe_phases(struct arena *arena)
{
    Pb__Trace *trace = message_new(arena, &pb__trace__descriptor);
    for (size_t i = 0; i < 4 * TRACE_NUMBERS_PER_SPAN; i++)
        message_append(arena, trace, phases, i % TRACE_NUMBERS_PER_SPAN ? MAP_MS : 1);
    return trace;
}

/* A third of the counters are in the hundreds of millions, and two more are the job's own. */
static Pb__TaskResult *describe_success(struct task_container *container, struct arena *arena)
{
    struct counters counters = { 0 };
    for (size_t i = COUNTER_MAP_INPUT_RECORDS; i < COUNTER_MAP_INPUT_RECORDS + 18; i++)
        counters.values[i] = (int64_t)(128 * MIB);
    (void)counters_add_named(&counters, "Records", "Well formed", 1000000, &(struct err){ 0 });
    (void)counters_add_named(&counters, "Records", "Malformed", 1, &(struct err){ 0 });
    Pb__TaskResult *result = message_new(arena, &pb__task_result__descriptor);
    result->attempt = &container->attempt;
    result->digest = UINT32_MAX - container->attempt.task;
    result->counters = counters_to_message(&counters, arena);
    result->trace = describe_phases(arena);
    counters_free(&counters);
    if (container->attempt.kind == PB__TASK_KIND__MAP) {
        struct buf *list = output_list_of(container->worker);
        result->has_list_offset = true;
        result->list_offset = list->size;
        output_entry_store(buf_reserve(list, OUTPUT_ENTRY_SIZE),
                           attempt_id_of(&container->attempt));
        list->size += OUTPUT_ENTRY_SIZE;
    }
    return result;
}

static void read_list(struct fetch_plan *plan, const struct fetch_work *work)
{
    struct slice list = buf_slice(output_list_of(simulated_worker(work->node)));
    list = slice_from(list, work->run.list_offset);
    list.size = (size_t)work->run.count * OUTPUT_ENTRY_SIZE;
    expect(fetch_listed(plan, work, list, false, simulated.now), "a run fails its checksum");
}

/* Every segment is empty, and arrives at once. */
static void gather(struct task_container *container, const Pb__MapOutputs *news)
{
    struct fetch_plan *plan = container->plan;
    struct arena arena = { 0 };
    struct fetch_work work = { .kind = WORK_POLL, .poll = &container->poll };
    fetch_take_outputs(plan, &work, news);
    while ((work = fetch_next_work(plan, simulated.now, &arena)).node) {
        if (work.kind == WORK_LIST) {
            read_list(plan, &work);
            continue;
        }
        for (size_t i = 0; i < work.fetch->n_maps; i++)
            expect(fetch_copied(plan, work.fetch->maps[i], &(struct segment){ 0 }),
                   "a map is fetched twice");
        fetch_ended(plan, &work, false, simulated.now);
        arena_free(&arena);
    }
    arena_free(&arena);
}

static void poll_for_maps(struct task_container *container)
{
    Pb__GetMapOutputs *poll = &container->poll;
    while (job_has_map_outputs(&large_job.core, poll) ||
           simulated.now - container->polled_at >= RPC_HOLD_MS) {
        struct arena arena = { 0 };
        const Pb__MapOutputs *news = job_map_outputs(&large_job.core, poll, &arena);
        count_message(TRAFFIC_NEWS, &poll->base);
        count_message(TRAFFIC_NEWS, &news->base);
        large_job.events++;
        large_job.news_entries += news->n_outputs + news->n_runs;
        if (container->plan)
            gather(container, news);
        poll->next = news->next;
        poll->known_nodes += (uint32_t)news->n_nodes;
        container->polled_at = simulated.now;
        arena_free(&arena);
    }
    if (!container->is_held)
        vec_push(&state.held_polls, container);
    container->is_held = true;
}

static void begin_reducing(struct task_container *container, uint32_t maps)
{
    pb__get_map_outputs__init(&container->poll);
    container->poll.reduce = &container->attempt;
    container->poll.container = container->id;
    container->polled_at = simulated.now;
    container->polls = true;
    if (container->attempt.task == 0) {
        container->plan = xmalloc(sizeof *container->plan);
        fetch_plan_init(
            container->plan,
            &(struct fetch_config){ .maps = maps, .parallel_copies = 5, .limits = { 10, MIB } });
    }
    poll_for_maps(container);
}

static void end_reducing(struct task_container *container)
{
    container->polls = false;
    if (!container->plan)
        return;
    state.checked_maps = container->plan->copied;
    fetch_plan_free(container->plan);
    free(container->plan);
    container->plan = NULL;
}

static void take_task(struct task_container *container, const Pb__NextTask *request)
{
    struct arena arena = { 0 };
    Pb__Assignment *assignment = job_assignment(&large_job.core, request, &arena);
    if (assignment->attempt) {
        bool is_map = assignment->attempt->kind == PB__TASK_KIND__MAP;
        uint64_t ms = is_map ? MAP_MS * 3 / 4 + draw_below(MAP_MS / 2) : REDUCE_MS;
        assignment->split = is_map ? large_job.plan.splits[assignment->attempt->task] : NULL;
        container->attempt = *assignment->attempt;
        container->is_busy = true;
        container->began_at = simulated.now;
        container->ends_at =
            simulated.now + ms * (is_map && !draw_below(STRAGGLER_ONE_IN) ? 10 : 1);
        container->reports_at = simulated.now + PROGRESS_MS;
        wake_at(container, container->reports_at);
        if (!is_map)
            begin_reducing(container, assignment->maps);
    }
    count_message(TRAFFIC_TASKS, &assignment->base);
    arena_free(&arena);
}

static void ask_for_task(struct task_container *container)
{
    struct arena arena = { 0 };
    Pb__NextTask request = PB__NEXT_TASK__INIT;
    request.container = container->id;
    request.result = container->is_busy ? describe_success(container, &arena) : NULL;
    container->is_busy = false;
    container->has_started = true;
    count_message(TRAFFIC_TASKS, &request.base);
    job_container_ready(&large_job.core, &request, false, simulated.now);
    large_job.events++;
    take_task(container, &request);
    arena_free(&arena);
}

static void report_progress(struct task_container *container)
{
    struct arena arena = { 0 };
    Pb__Progress progress = PB__PROGRESS__INIT;
    progress.container = container->id;
    progress.attempt = &container->attempt;
    progress.progress = (float)min_u64(simulated.now - container->began_at,
                                       container->ends_at - container->began_at) /
                        (float)(container->ends_at - container->began_at);
    progress.trace = describe_phases(&arena);
    count_message(TRAFFIC_PROGRESS, &progress.base);
    count_message(TRAFFIC_PROGRESS, &((Pb__Empty)PB__EMPTY__INIT).base);
    container->is_over = !job_take_progress(&large_job.core, &progress, simulated.now);
    large_job.events++;
    container->reports_at = simulated.now + PROGRESS_MS;
    arena_free(&arena);
}

static bool has_heard_all(const struct task_container *container)
{
    const struct phase *maps = &large_job.core.phases[PB__TASK_KIND__MAP];
    return maps->done == maps->config.tasks &&
           container->poll.next == large_job.core.news.finished_maps.count;
}

static void on_wake(struct task_container *container)
{
    bool is_due = simulated.now >= container->ends_at;
    if (!container->is_busy || (is_due && (!container->polls || has_heard_all(container)))) {
        end_reducing(container);
        ask_for_task(container);
        return;
    }
    report_progress(container);
    if (container->polls && !container->is_over)
        poll_for_maps(container);
    wake_at(container,
            is_due ? container->reports_at : min_u64(container->reports_at, container->ends_at));
}

static bool is_alive(const struct task_container *container)
{
    return !container->is_over && !container->worker->is_dead;
}

static struct task_container *find_container(uint64_t id)
{
    size_t at = vec_partition_point(&state.all, each, (*each)->id < id);
    return at < state.all.count && state.all.items[at]->id == id ? state.all.items[at] : NULL;
}

void containers_start(const Pb__Allocation *allocation)
{
    for (size_t i = 0; i < allocation->n_grants; i++) {
        if (find_container(allocation->grants[i]->container))
            continue;
        struct task_container *container = xcalloc(1, sizeof *container);
        container->id = allocation->grants[i]->container;
        container->worker = simulated_worker(allocation->grants[i]->node);
        vec_push(&state.all, container);
        wake_at(container, simulated.now + draw_below(START_MS));
    }
}

void containers_wake(uint64_t id)
{
    struct task_container *container = find_container(id);
    if (container && container->has_started && !container->is_busy && is_alive(container))
        wake_at(container, simulated.now);
}

void containers_wake_reducers(void)
{
    task_containers woken = state.held_polls;
    state.held_polls = (task_containers){ 0 };
    VEC_EACH (container, &woken) {
        (*container)->is_held = false;
        if ((*container)->polls && is_alive(*container))
            poll_for_maps(*container);
    }
    vec_free(&woken);
}

void containers_pass_a_millisecond(void)
{
    task_containers *due = &state.wheel[simulated.now % WHEEL_MS];
    VEC_EACH (container, due)
        if ((*container)->wakes_at == simulated.now && is_alive(*container))
            on_wake(*container);
    due->count = 0;
}

uint32_t containers_checked_maps(void)
{
    return state.checked_maps;
}
