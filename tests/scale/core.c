/* How many containers the master's core grants in a second of CPU time. It builds every reply that
 * a real master would, and ticks as often. The stand-ins' own time is counted too. */
#include <inttypes.h>
#include <stdio.h>
#include <time.h>

#include "base/text.h"
#include "master/core/cluster.h"
#include "tests/scale/stand_ins.h"

#define TICK_MS 250
/* Simulated time passes at this many allocations a millisecond. */
#define ALLOCATIONS_PER_MS 200

static struct {
    struct cluster cluster;
    struct stand_in_worker *workers;
    struct stand_in_job *jobs;
    size_t worker_count, job_count;
    uint64_t now, grants, next_worker;
} bench;

static double cpu_seconds(void)
{
    struct timespec time;
    (void)clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void beat(struct stand_in_worker *worker)
{
    struct arena arena = { 0 };
    cluster_heartbeat(&bench.cluster, stand_in_heartbeat(worker, &arena), bench.now);
    arena_free(&arena);
}

static void answer_worker(uint64_t id)
{
    const struct node *node = cluster_find_node(&bench.cluster, id);
    struct stand_in_worker *worker =
        &bench.workers[strtoul(node->info->name + strlen("stand-in-"), NULL, 10)];
    struct arena arena = { 0 };
    if (node->version > worker->seen_version &&
        stand_in_take_orders(worker, cluster_orders(node, &arena)))
        beat(worker);
    arena_free(&arena);
}

static void answer_job(const struct cluster_job *known)
{
    struct stand_in_job *job = &bench.jobs[strtoul(strrchr(known->id.text, '_') + 1, NULL, 10) - 1];
    if (known->allocation_version <= job->seen_version)
        return;
    struct arena arena = { 0 };
    bench.grants -= job->grants;
    stand_in_take_allocation(job, cluster_allocation(&bench.cluster, known, &arena));
    bench.grants += job->grants;
    arena_free(&arena);
}

/* Answers may make more actions. */
static void act(void)
{
    for (size_t i = 0; i < bench.cluster.actions.count; i++) {
        struct action action = bench.cluster.actions.items[i];
        if (action.kind == ACT_NEW_ORDERS)
            answer_worker(action.node);
        else if (action.kind == ACT_NEW_ALLOCATION)
            answer_job(action.job);
        else if (action.kind == ACT_NODE_LOST || action.kind == ACT_APP_MASTER_LOST)
            abort();
    }
    bench.cluster.actions.count = 0;
}

static void allocate(struct stand_in_job *job, size_t releases)
{
    struct arena arena = { 0 };
    struct err err;
    if (cluster_allocate(&bench.cluster, cluster_find_job(&bench.cluster, job->id.text),
                         stand_in_allocate(job, releases, &arena), bench.now, &err) < 0)
        abort();
    arena_free(&arena);
    act();
}

static void set_up(const struct sharing *sharing)
{
    cluster_init(&bench.cluster, sharing, 1, bench.now);
    for (size_t i = 0; i < bench.worker_count; i++) {
        stand_in_worker_init(&bench.workers[i], i);
        beat(&bench.workers[i]);
    }
    for (size_t i = 0; i < bench.job_count; i++) {
        struct arena arena = { 0 };
        struct stand_in_job *job = &bench.jobs[i];
        job->id = job_id_make(1, (uint32_t)i + 1);
        job->wanted = (uint32_t)divide_up(2 * bench.worker_count * STAND_IN_SLOTS, bench.job_count);
        cluster_submit(&bench.cluster, stand_in_submission(job->id.text, i, &arena), bench.now);
        arena_free(&arena);
        act();
        allocate(job, 0);
    }
}

/* Each worker also calls once a second with nothing to say. */
static void pass_a_millisecond(void)
{
    bench.now++;
    while (bench.next_worker < bench.now * bench.worker_count / 1000)
        beat(&bench.workers[bench.next_worker++ % bench.worker_count]);
    if (bench.now % TICK_MS == 0)
        cluster_tick(&bench.cluster, bench.now);
    act();
}

static void measure(const char *label, size_t releases, uint64_t count)
{
    uint64_t first = bench.grants, first_ms = bench.now;
    double began = cpu_seconds();
    for (size_t turn = 0; bench.grants - first < count; turn++) {
        turn = turn < bench.job_count ? turn : 0;
        allocate(&bench.jobs[turn], releases);
        while (bench.now - first_ms < (bench.grants - first) / ALLOCATIONS_PER_MS)
            pass_a_millisecond();
    }
    printf("core, %zu workers, %zu jobs, %s: %.0f allocations a CPU second\n", bench.worker_count,
           bench.job_count, label, (double)(bench.grants - first) / (cpu_seconds() - began));
}

int main(int argc, char **argv)
{
    int64_t numbers[3];
    for (int i = 0; i < 3; i++) {
        if (argc != 4 || !text_to_integer(argv[i + 1], &numbers[i]) || numbers[i] < 1 ||
            (i == 1 && numbers[1] > numbers[0] * STAND_IN_SLOTS)) {
            (void)fprintf(stderr,
                          "usage: %s WORKERS JOBS ALLOCATIONS, with up to %d jobs a worker\n",
                          argv[0], STAND_IN_SLOTS);
            return 2;
        }
    }
    bench.worker_count = (size_t)numbers[0];
    bench.job_count = (size_t)numbers[1];
    bench.workers = xcalloc(bench.worker_count, sizeof *bench.workers);
    bench.jobs = xcalloc(bench.job_count, sizeof *bench.jobs);
    static struct sharing sharing;
    struct err err;
    if (sharing_load(&sharing, &(struct settings){ 0 }, &err) < 0)
        abort();
    set_up(&sharing);
    measure("all released at once", SIZE_MAX, (uint64_t)numbers[2]);
    measure("one released at a time", 1, (uint64_t)numbers[2]);
    return 0;
}
