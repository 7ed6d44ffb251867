/* What containers tell an AppMaster. This drives its core, which is faster than its socket. */
#include "base/clock.h"
#include "tests/fuzz/live_job.h"
#include "tests/fuzz/rpc.h"

#define MOST_CALLS 100

static struct job job;

static void ask_for_task(struct slice *input)
{
    Pb__NextTask *request = draw_next_task(input, &job);
    job_container_ready(&job, request, false, now_ms());
    const Pb__Assignment *reply = job_assignment(&job, request, &fuzz_arena);
    REQUIRE(!reply->attempt ||
            reply->attempt->task < job.phases[reply->attempt->kind].config.tasks);
    message_clone(&fuzz_arena, &reply->base);
}

static void report_progress(struct slice *input)
{
    Pb__Progress *request = draw_progress(input, &job);
    job_take_progress(&job, request, now_ms());
}

static void ask_for_maps(struct slice *input)
{
    Pb__GetMapOutputs *request = draw_get_map_outputs(input, &job);
    job_take_fetch_failures(&job, request, now_ms());
    const Pb__MapOutputs *reply = job_map_outputs(&job, request, &fuzz_arena);
    check_map_outputs(&job, reply);
    message_clone(&fuzz_arena, &reply->base);
}

static void pass_time(struct slice *input)
{
    for (unsigned ticks = 1 + draw_below(input, 32); ticks; ticks--)
        tick(&job);
}

/* Whatever was said, the job can still end. */
void run_app_master_calls(struct slice input)
{
    static void (*const steps[])(struct slice *) = {
        ask_for_task, ask_for_task, report_progress,
        ask_for_maps, pass_time,    lose_container_or_node,
    };
    start_job(&input, &job);
    bool is_undisturbed = !input.size;
    for (size_t calls = 0; input.size && calls < MOST_CALLS; calls++) {
        allocate(&job);
        DRAW_FROM(&input, steps)(&input);
        job.actions.count = 0;
        check_job(&job);
    }
    work_honestly(&job);
    REQUIRE(is_undisturbed ? job.stage == JOB_TASKS_DONE : job.stage != JOB_RUNNING);
    message_clone(&fuzz_arena, &job_attempts(&job, 0, &fuzz_arena)->base);
    job_free(&job);
}

void seed_app_master_calls(void)
{
    SEED("321", "");
    for (unsigned i = 0; i < 8; i++)
        fuzz_seed("321101010", varied_choices(i, 400));
}
