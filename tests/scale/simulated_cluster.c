#include "tests/scale/simulated_cluster.h"

#include <time.h>

#define TICK_MS 250

struct simulated_cluster simulated = { .now = 1 };

double cpu_seconds(void)
{
    struct timespec time;
    (void)clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

struct stand_in_worker *simulated_worker(const Pb__Node *node)
{
    return &simulated.workers[strtoul(node->name + strlen("stand-in-"), NULL, 10)];
}

static void beat(struct stand_in_worker *worker)
{
    struct arena arena = { 0 };
    if (!worker->is_dead)
        cluster_heartbeat(&simulated.core, stand_in_heartbeat(worker, &arena), simulated.now);
    arena_free(&arena);
}

static void answer_worker(uint64_t id)
{
    const struct node *node = cluster_find_node(&simulated.core, id);
    if (!node)
        return;
    struct stand_in_worker *worker = simulated_worker(node->info);
    struct arena arena = { 0 };
    if (node->version > worker->seen_version &&
        stand_in_take_orders(worker, cluster_orders(node, &arena)))
        beat(worker);
    arena_free(&arena);
}

/* Answers may make more actions. */
static void act(void)
{
    for (size_t i = 0; i < simulated.core.actions.count; i++) {
        struct action action = simulated.core.actions.items[i];
        if (action.kind == ACT_NEW_ORDERS)
            answer_worker(action.node);
        else if (action.kind == ACT_NEW_ALLOCATION)
            simulated.on_allocation(action.job);
        else if (action.kind == ACT_APP_MASTER_LOST)
            abort();
    }
    simulated.core.actions.count = 0;
}

void simulated_start(size_t workers, void (*on_allocation)(const struct cluster_job *job))
{
    static struct sharing sharing;
    struct err err;
    if (sharing_load(&sharing, &(struct settings){ 0 }, &err) < 0)
        abort();
    cluster_init(&simulated.core, &sharing, 1, simulated.now);
    simulated.on_allocation = on_allocation;
    simulated.worker_count = workers;
    simulated.workers = xcalloc(workers, sizeof *simulated.workers);
    for (size_t i = 0; i < workers; i++) {
        stand_in_worker_init(&simulated.workers[i], i);
        beat(&simulated.workers[i]);
    }
}

struct id_text simulated_submit(size_t number)
{
    struct arena arena = { 0 };
    struct id_text id = job_id_make(1, (uint32_t)number + 1);
    cluster_submit(&simulated.core, stand_in_submission(id.text, number, &arena), simulated.now);
    arena_free(&arena);
    act();
    return id;
}

void simulated_allocate(const Pb__Allocate *request)
{
    struct err err;
    if (cluster_allocate(&simulated.core, cluster_find_job(&simulated.core, request->job), request,
                         simulated.now, &err) < 0)
        abort();
    act();
}

void simulated_pass_a_millisecond(void)
{
    simulated.now++;
    while (simulated.next_worker < simulated.now * simulated.worker_count / 1000)
        beat(&simulated.workers[simulated.next_worker++ % simulated.worker_count]);
    if (simulated.now % TICK_MS == 0)
        cluster_tick(&simulated.core, simulated.now);
    act();
}
