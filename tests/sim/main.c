/* The simulator's command line. docs/simulator.md describes it. */
#include <errno.h>
#include <inttypes.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/job_status.h"
#include "base/text.h"
#include "tests/sim/scenarios.h"
#include "tests/sim/world.h"

#define SEEDS_OF_A_SCENARIO 20
#define REPLAY_EVERY 100

static void play(const struct scenario *scenario, uint64_t seed, bool tracing)
{
    world_begin(scenario ? scenario->name : "random", seed, tracing);
    if (scenario)
        world.script = scenario->script;
    else
        make_random_script(&world.script);
    world.script.steady = scenario != NULL;
    world_run();
    if (scenario)
        check_scenario(scenario);
}

static void run_scenarios(void)
{
    for (size_t i = 0; i < scenario_count; i++) {
        for (uint64_t seed = 1; seed <= SEEDS_OF_A_SCENARIO; seed++) {
            play(&scenarios[i], seed, false);
            world_end();
        }
    }
    printf("%zu scenarios passed with %d seeds each\n", scenario_count, SEEDS_OF_A_SCENARIO);
}

struct tally {
    uint64_t jobs[PB__JOB_STATE__KILLED + 1], simulated_ms, events;
    struct counters counters;
};

static void add_to(struct tally *tally)
{
    tally->simulated_ms += world.now;
    tally->events += world.events_made;
    for (size_t i = 0; i < world.job_count; i++) {
        const Pb__JobRecord *record = world.jobs[i].stored;
        tally->jobs[record->state]++;
        if (record->report)
            counters_add_message(&tally->counters, record->report->counters, 1);
    }
}

/* So that a change which makes the runs tame shows. */
static void print_tally(const struct tally *tally)
{
    for (Pb__JobState state = PB__JOB_STATE__SUCCEEDED; state < COUNT_OF(tally->jobs); state++)
        printf("%12" PRIu64 "  jobs %s\n", tally->jobs[state], job_state_name(state));
    struct arena arena = { 0 };
    size_t count;
    const struct named_counter *list =
        counters_list(counters_to_message(&tally->counters, &arena), &arena, &count);
    for (size_t i = 0; i < count; i++)
        if (list[i].value && !text_ends_with(list[i].name, "records"))
            printf("%12" PRId64 "  %s\n", list[i].value, list[i].name);
    arena_free(&arena);
}

static void run_random(uint64_t first, uint64_t count)
{
    struct tally tally = { 0 };
    uint64_t started = now_ms();
    for (uint64_t seed = first; seed < first + count; seed++) {
        play(NULL, seed, false);
        add_to(&tally);
        uint64_t chance = world.chance, events = world.events_made;
        world_end();
        if (seed % REPLAY_EVERY == 0) {
            play(NULL, seed, false);
            require(world.chance == chance && world.events_made == events, "its replay differs");
            world_end();
        }
    }
    printf("%" PRIu64 " seeds passed in %.1f s: %" PRIu64 " events, %.1f simulated hours\n", count,
           (double)(now_ms() - started) / 1000, tally.events, (double)tally.simulated_ms / 3600000);
    print_tally(&tally);
}

static int trace_run(const char *name, uint64_t seed)
{
    const struct scenario *scenario = NULL;
    for (size_t i = 0; i < scenario_count; i++)
        if (strcmp(scenarios[i].name, name) == 0)
            scenario = &scenarios[i];
    if (!scenario && strcmp(name, "random") != 0) {
        (void)fprintf(stderr, "there is no scenario %s; tests/sim/scenarios.c has them\n", name);
        return 2;
    }
    play(scenario, seed, true);
    world_end();
    return 0;
}

static void on_crash(int signal_number)
{
    sim_fail("signal %d", signal_number); // NOLINT(bugprone-signal-handler): the process is lost
}

int main(int argc, char **argv)
{
    /* Each run would otherwise fault its memory in afresh. */
    (void)mallopt(M_MMAP_THRESHOLD, 16 * MIB);
    (void)mallopt(M_TRIM_THRESHOLD, 256 * MIB);
    (void)signal(SIGABRT, on_crash);
#ifndef WEFT_SANITIZED
    (void)signal(SIGSEGV, on_crash);
#endif
    int64_t first, last;
    bool has_last = argc == 4 && text_to_integer(argv[3], &last) && last >= 0;
    if (has_last && strcmp(argv[1], "trace") == 0)
        return trace_run(argv[2], (uint64_t)last);
    if (argc == 2 && strcmp(argv[1], "scenarios") == 0) {
        run_scenarios();
    } else if (has_last && strcmp(argv[1], "random") == 0 && text_to_integer(argv[2], &first)) {
        run_random((uint64_t)first, (uint64_t)last);
    } else {
        (void)fprintf(stderr, "usage: %s scenarios | random FIRST_SEED COUNT | trace NAME SEED\n",
                      program_invocation_name);
        return 2;
    }
    return 0;
}
