#include "tests/fuzz/app_master.h"

Pb__JournalPlan draw_plan(struct slice *input)
{
    Pb__JournalPlan plan = PB__JOURNAL_PLAN__INIT;
    plan.maps = draw_below(input, 4);
    plan.reduces = draw_below(input, 4);
    plan.samples = draw_below(input, 2) && plan.reduces > 1;
    return plan;
}

struct job_config config_of_plan(const Pb__JournalPlan *plan)
{
    struct job_config config = { .slow_start = 0.5 };
    uint32_t tasks[TASK_KINDS] = { plan->maps, plan->reduces, plan->samples };
    for (size_t kind = 0; kind < TASK_KINDS; kind++)
        config.phases[kind] = (struct phase_config){
            .tasks = tasks[kind], .cores = 1, .memory_mb = 100, .max_attempts = 3
        };
    return config;
}

void check_job(const struct job *job)
{
    for (const struct phase *phase = job->phases; phase < job->phases + TASK_KINDS; phase++) {
        uint32_t in_state[TASK_DONE + 1] = { 0 };
        for (size_t i = 0; i < phase->config.tasks; i++)
            in_state[phase->tasks[i].state]++;
        REQUIRE(in_state[TASK_RUNNING] == phase->running && in_state[TASK_DONE] == phase->done);
    }
    struct arena arena = { 0 };
    message_clone(&arena, &job_report(job, &arena)->base);
    message_clone(
        &arena, &job_map_outputs(job, &(Pb__GetMapOutputs)PB__GET_MAP_OUTPUTS__INIT, &arena)->base);
    arena_free(&arena);
}
