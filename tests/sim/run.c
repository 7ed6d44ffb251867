/* One run, from its script to the checks at its end. */
#include "tests/sim/invariants.h"
#include "tests/sim/worker.h"

#define LOOK_EVERY_MS 250
/* Once faults stop. A worker with a lasting defect costs several timeouts, more than once. */
#define MUST_END_WITHIN_MS 300000

void world_begin(const char *scenario, uint64_t seed, bool tracing)
{
    world =
        (struct world){ .scenario = scenario, .seed = seed, .chance = seed, .tracing = tracing };
    world.chance = random_between(1, UINT64_MAX); /* so that neighbouring seeds share no draws */
}

static void declare_queues(void)
{
    static char *const names[QUEUES] = { DEFAULT_QUEUE, "second", "third" };
    struct settings none = { 0 };
    world.sharing.grace_ms = (uint64_t)settings_integer(&none, SETTING_GRACE);
    for (size_t i = 0; i < QUEUES; i++) {
        struct queue_config queue = world.script.queues[i];
        queue.name = names[i];
        queue.weight = queue.weight ? queue.weight : 1;
        vec_push(&world.sharing.queues, queue);
    }
}

static void set_up(void)
{
    const struct script *script = &world.script;
    for (size_t i = 0; i < MOST_JOB_SCRIPTS && script->jobs[i].submit_at; i++)
        for (size_t copy = 0; copy <= script->jobs[i].copies; copy++)
            world.jobs[world.job_count++].script = script->jobs[i];
    declare_queues();
    sim_master_start();
    for (size_t i = 0; i < MOST_WORKERS && script->workers[i].slots; i++) {
        struct machine *machine = &world.machines[++world.workers];
        *machine = (struct machine){ .number = world.workers,
                                     .script = script->workers[i],
                                     .clock_offset = random_between(1, 1000000) };
        sim_worker_start(machine);
        trace(machine->daemon, "has %u slots%s and defect %d", machine->script.slots,
              machine->script.small ? ", little memory" : "", machine->script.defect);
    }
    for (size_t i = 0; i < world.job_count; i++)
        sim_client_start(&world.jobs[i]);
    faults_schedule();
}

void world_run(void)
{
    set_up();
    /* On a lone worker that garbles, each map runs a dozen times before the job fails. */
    bool is_slow =
        script_has_defect(&world.script, TENFOLD_SLOW) || script_has_defect(&world.script, GARBLES);
    uint64_t allowed_ms = (uint64_t)MUST_END_WITHIN_MS * (is_slow ? 2 : 1);
    for (const char *leftover; (leftover = find_leftover());) {
        require(world.now < world.faults_end + allowed_ms,
                "long after the last fault, there is still %s", leftover);
        for (uint64_t until = world.now + LOOK_EVERY_MS; world.now < until;)
            require(run_next_event(), "nothing is left to happen");
    }
    for (size_t i = 0; i < world.job_count; i++)
        check_outcome(&world.jobs[i]);
}

void world_end(void)
{
    VEC_EACH (process, &world.processes) {
        if ((*process)->release)
            (*process)->release(*process);
        vec_free(&(*process)->open);
    }
    for (struct sim_job *job = world.jobs; job < world.jobs + world.job_count; job++) {
        vec_free(&job->parts);
        for (size_t epoch = 0; epoch < MOST_EPOCHS; epoch++)
            buf_free(&job->journals[epoch]);
    }
    vec_free(&world.processes);
    vec_free(&world.events);
    vec_free(&world.sharing.queues);
    arena_free(&world.arena);
}
