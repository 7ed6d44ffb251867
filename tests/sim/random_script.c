/* Random runs. Each draws its faults from a few kinds, which finds more than an even mix does.
 * Every draw is a statement of its own, as the order within an expression is the compiler's. */
#include "net/rpc.h"
#include "tests/sim/world.h"

#define CONTEST_EVERY 8

static uint32_t draw(uint32_t low, uint32_t high)
{
    return (uint32_t)random_between(low, high);
}

static void make_workers(struct script *script)
{
    uint32_t count = draw(1, MOST_WORKERS);
    for (uint32_t i = 0; i < count; i++) {
        script->workers[i].slots = draw(1, 2);
        script->workers[i].small = i > 1 && one_in(6);
    }
    if (count > 1 && one_in(4)) { /* of the first two, which are not small, one is always sound */
        struct machine_script *defective = &script->workers[draw(0, count - 1)];
        defective->defect = draw(SOUND + 1, DEFECTS - 1);
    }
}

static void make_job(struct job_script *job)
{
    job->submit_at = draw(200, 1500);
    job->maps = draw(0, MOST_MAPS - 4);
    job->reduces = draw(0, MOST_REDUCES);
    job->map_ms = draw(1, one_in(2) ? 200 : 900);
    job->map_ms *= one_in(8) ? 4 : 1; /* longer than the grace */
    job->reduce_ms = draw(1, one_in(2) ? 200 : 1500);
    job->uneven = one_in(2);
    job->sampled = job->reduces > 1 && job->maps && one_in(3);
    job->elastic = job->maps && one_in(3);
    job->unrepeatable = one_in(3);
    job->large = one_in(5);
    job->speculative = !one_in(4);
    job->slow_start = draw(0, 2) / 2.0;
    job->queue = draw(0, QUEUES - 1);
    job->user = draw(0, 1);
    job->urgency = one_in(4) ? (int)draw(0, 2) - 1 : 0;
    job->local = one_in(4);
    job->max_attempts = one_in(4) ? draw(1, 3) : 4;
    job->max_failed_percent = one_in(4) ? draw(1, 100) : 0;
    if (one_in(job->max_failed_percent ? 2 : 20)) {
        job->bad_maps = job->maps ? draw(0, 2) : 0;
        job->bad_reduces = job->reduces ? draw(0, 1) : 0;
    }
}

static uint64_t draw_duration(void)
{
    if (one_in(2))
        return draw(1, 1500);
    return one_in(2) ? draw(RPC_TIMEOUT_MS - 1500, RPC_TIMEOUT_MS + 2000) : draw(10000, 15000);
}

static void make_faults(struct script *script)
{
    enum fault_kind menu[4];
    for (size_t i = 0; i < COUNT_OF(menu); i++)
        menu[i] = draw(NO_FAULT + 1, FAULT_KINDS - 1);
    uint32_t count = draw(0, one_in(2) ? MOST_FAULTS : 3);
    for (struct fault *fault = script->faults; fault < script->faults + count; fault++) {
        fault->kind = menu[draw(0, COUNT_OF(menu) - 1)];
        fault->at = draw(200, one_in(4) ? 15000 : 4000);
        if (fault > script->faults && one_in(2)) { /* as the last one begins, ends or is noticed */
            uint64_t moments[] = { 0, fault[-1].lasts, RPC_TIMEOUT_MS };
            fault->at = fault[-1].at + moments[draw(0, COUNT_OF(moments) - 1)];
            fault->at += draw(0, one_in(2) ? 20 : 1000);
        }
        fault->lasts = draw_duration();
        fault->in_ending = one_in(4);
        fault->step = draw(0, END_UNREGISTER);
        fault->target = fault->in_ending || one_in(4) ? APP_MASTERS_WORKER : ANY_WORKER;
    }
}

bool script_has_defect(const struct script *script, enum defect defect)
{
    for (size_t i = 0; i < MOST_WORKERS; i++)
        if (script->workers[i].defect == defect)
            return true;
    return false;
}

/* No faults, but tasks of both widths that outlast the grace, on few cores. */
static void make_contest(struct script *script)
{
    for (uint32_t i = draw(1, 3); i-- > 0;)
        script->workers[i].slots = draw(2, 4);
    for (uint32_t i = draw(2, MOST_JOB_SCRIPTS - 1); i-- > 0;) {
        struct job_script *job = &script->jobs[i];
        make_job(job);
        job->submit_at = draw(200, 6000);
        job->maps = draw(1, 8);
        job->map_ms = draw(1500, 5000);
        job->reduce_ms = draw(1, 4000);
        job->uneven = job->elastic = false;
        job->bad_maps = job->bad_reduces = 0;
        job->extra_cores = one_in(2);
    }
    for (struct queue_config *queue = script->queues; queue < script->queues + QUEUES; queue++) {
        queue->weight = draw(1, 4);
        queue->max_cores = one_in(6) ? draw(2, 5) : 0;
    }
}

void make_random_script(struct script *script)
{
    if (world.seed % CONTEST_EVERY == 0) {
        make_contest(script);
        return;
    }
    make_workers(script);
    bool takes_two_cores = script->workers[0].slots > 1 && script->workers[1].slots != 1;
    for (uint32_t i = one_in(2) ? draw(2, MOST_JOB_SCRIPTS - 1) : 1; i-- > 0;) {
        make_job(&script->jobs[i]);
        script->jobs[i].extra_cores = takes_two_cores && one_in(3);
        script->jobs[i].copies = script->jobs[i].map_ms < 200 && one_in(20) ? draw(1, 5) : 0;
    }
    for (struct queue_config *queue = script->queues; queue < script->queues + QUEUES; queue++) {
        queue->weight = draw(1, 4);
        /* A limit could keep a job on a slow worker alone, for longer than a run may last. */
        queue->max_cores = one_in(4) && !script_has_defect(script, TENFOLD_SLOW)
                               ? draw(1 + takes_two_cores, 3)
                               : 0;
        queue->max_jobs = one_in(6) ? draw(1, 2) : 0;
    }
    make_faults(script);
}
