/* How many containers the master's core grants in a second of CPU time. It builds every reply that
 * a real master would, and ticks as often. The stand-ins' own time is counted too. */
#include <stdio.h>

#include "base/text.h"
#include "tests/scale/simulated_cluster.h"

/* Simulated time passes at this many allocations a millisecond. */
#define ALLOCATIONS_PER_MS 200

static struct {
    struct stand_in_job *jobs;
    size_t job_count;
    uint64_t grants;
} bench;

static void answer_job(const struct cluster_job *known)
{
    struct stand_in_job *job = &bench.jobs[strtoul(strrchr(known->id.text, '_') + 1, NULL, 10) - 1];
    if (known->allocation_version <= job->seen_version)
        return;
    struct arena arena = { 0 };
    bench.grants -= job->grants;
    stand_in_take_allocation(job, cluster_allocation(&simulated.core, known, &arena));
    bench.grants += job->grants;
    arena_free(&arena);
}

static void allocate(struct stand_in_job *job, size_t releases)
{
    struct arena arena = { 0 };
    simulated_allocate(stand_in_allocate(job, releases, &arena));
    arena_free(&arena);
}

static void set_up(size_t workers)
{
    simulated_start(workers, answer_job);
    bench.jobs = xcalloc(bench.job_count, sizeof *bench.jobs);
    for (size_t i = 0; i < bench.job_count; i++) {
        struct stand_in_job *job = &bench.jobs[i];
        job->wanted = (uint32_t)divide_up(2 * workers * STAND_IN_SLOTS, bench.job_count);
        job->id = simulated_submit(i);
        allocate(job, 0);
    }
}

static void measure(const char *label, size_t releases, uint64_t count)
{
    uint64_t first = bench.grants, first_ms = simulated.now;
    double began = cpu_seconds();
    for (size_t turn = 0; bench.grants - first < count; turn++) {
        turn = turn < bench.job_count ? turn : 0;
        allocate(&bench.jobs[turn], releases);
        while (simulated.now - first_ms < (bench.grants - first) / ALLOCATIONS_PER_MS)
            simulated_pass_a_millisecond();
    }
    printf("core, %zu workers, %zu jobs, %s: %.0f allocations a CPU second\n",
           simulated.worker_count, bench.job_count, label,
           (double)(bench.grants - first) / (cpu_seconds() - began));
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
    bench.job_count = (size_t)numbers[1];
    set_up((size_t)numbers[0]);
    measure("all released at once", SIZE_MAX, (uint64_t)numbers[2]);
    measure("one released at a time", 1, (uint64_t)numbers[2]);
    return simulated.core.nodes.count != simulated.worker_count; /* none may be lost */
}
