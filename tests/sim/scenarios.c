#include "tests/sim/scenarios.h"

#include <inttypes.h>
#include <math.h>

#include "base/job_status.h"
#include "tests/sim/world.h"

#define START 100
#define LONG 30000 /* outlasts the job */

#define ONE .workers = { { 1 } }
#define TWO(defect) .workers = { { 1 }, { 1, false, defect } }
#define FOUR(defect) .workers = { { 1 }, { 1 }, { 1 }, { 1, false, defect } }
/* Tasks that sleep for a second each. */
#define JOB(map_count, reduce_count, attempts, ...)                                                \
    {                                                                                              \
        .submit_at = START, .maps = map_count, .reduces = reduce_count, .map_ms = 1000,            \
        .reduce_ms = 1000, .max_attempts = attempts, __VA_ARGS__                                   \
    }
/* Maps alone, with no retry to spare. */
#define MAPS(after_ms, count, each_ms, ...)                                                        \
    {                                                                                              \
        .submit_at = START + (after_ms), .maps = count, .map_ms = each_ms, .max_attempts = 1,      \
        __VA_ARGS__                                                                                \
    }
#define SLOTS(each) .workers = { { each }, { each } }
#define FIFTY(each_ms)                                                                             \
    .jobs = { MAPS(0, 8, each_ms, .copies = 24, .uneven = true),                                   \
              MAPS(50, 8, each_ms, .copies = 24, .uneven = true, .queue = 1) }
#define AT(ms, fault_kind, for_ms, where)                                                          \
    {                                                                                              \
        .kind = fault_kind, .at = START + (ms), .lasts = for_ms, .target = where                   \
    }
#define BEFORE(ending_step, fault_kind, for_ms)                                                    \
    {                                                                                              \
        .kind = fault_kind, .lasts = for_ms, .target = APP_MASTERS_WORKER, .in_ending = true,      \
        .step = ending_step                                                                        \
    }
#define COUNTS(id, low, high)                                                                      \
    {                                                                                              \
        COUNTER_##id, low, high, true                                                              \
    }

// clang-format off
const struct scenario scenarios[] = {
    { "no-faults", { FOUR(SOUND), .jobs = { JOB(8, 4, 1, .speculative = true) } },
      .epochs = 1, .most_ms = 3100, .loses_no_worker = true,
      .counters = { COUNTS(LAUNCHED_MAPS, 8, 8), COUNTS(LAUNCHED_REDUCES, 4, 4) } },

    /* The end of a task, and of a job */
    { "attempt-dies-after-writing",
      { TWO(SOUND), .jobs = { JOB(2, 0, 1) },
        .faults = { AT(900, CUT_OFF, 500, OTHER_WORKER), AT(1500, KILL_WORKER, LONG, OTHER_WORKER) } },
      .most_ms = 2600, .counters = { COUNTS(LAUNCHED_MAPS, 3, 3) } },
    { "zombie-before-its-commit",
      { TWO(SOUND), .jobs = { JOB(2, 1, 1) }, .faults = { BEFORE(END_COMMIT, PAUSE_MACHINE, 8700) } },
      .epochs = 2 },
    { "zombie-before-it-publishes",
      { TWO(SOUND), .jobs = { JOB(2, 1, 1) }, .faults = { BEFORE(END_PUBLISH, PAUSE_MACHINE, 12000) } },
      .epochs = 2, .counters = { COUNTS(LAUNCHED_REDUCES, 1, 1) } },
    { "crash-before-publishing",
      { ONE, .jobs = { JOB(2, 1, 1) }, .faults = { BEFORE(END_PUBLISH, KILL_APP_MASTER, 0) } },
      .epochs = 2, .most_ms = 3100 },
    { "crash-after-publishing",
      { ONE, .jobs = { JOB(2, 1, 1) },
        .faults = { BEFORE(END_PUBLISHED, KILL_APP_MASTER, 0), BEFORE(END_UNREGISTER, KILL_WORKER, 10) } },
      .epochs = 3, .most_ms = 3100 },
    { "kill-before-the-commit",
      { ONE, .jobs = { JOB(2, 1, 1) },
        .faults = { AT(2500, PAUSE_APP_MASTER, 1000, 1), AT(3200, KILL_JOB, 0, 1) } },
      .state = PB__JOB_STATE__KILLED },
    { "kill-after-the-commit",
      { ONE, .jobs = { JOB(2, 1, 1) }, .faults = { BEFORE(END_PUBLISH, KILL_JOB, 0) } }, .epochs = 1 },
    { "output-taken", { ONE, .jobs = { JOB(2, 1, 1) }, .faults = { BEFORE(END_PUBLISH, TAKE_OUTPUT, 0) } },
      .state = PB__JOB_STATE__FAILED, .cause = "someone else" },
    { "part-of-a-winner-is-gone",
      { TWO(SOUND), .jobs = { JOB(2, 2, 1) }, .faults = { BEFORE(END_GATHER, DELETE_PART, 0) } },
      .epochs = 2, .counters = { COUNTS(LAUNCHED_MAPS, 2, 2) } },

    /* Map output. In the first, three workers would need 3 s for the 7 maps that are left. */
    { "worker-killed-among-maps",
      { FOUR(SOUND), .jobs = { JOB(12, 3, 1) }, .faults = { AT(2500, KILL_WORKER, LONG, OTHER_WORKER) } },
      .most_ms = 5200, .counters = { COUNTS(REDONE_MAPS, 2, 2), COUNTS(FAILED_MAPS, 0, 0) } },
    { "lost-output-that-nobody-needs",
      { FOUR(SOUND), .jobs = { JOB(4, 1, 1) }, .faults = { AT(1800, KILL_WORKER, LONG, IDLE_WORKER) } },
      .most_ms = 2100, .counters = { COUNTS(LAUNCHED_MAPS, 4, 4) } },
    { "lost-output-needed-later",
      { .workers = { { 1 }, { 1 }, { 1 } }, .jobs = { JOB(3, 1, 2) },
        .faults = { AT(1800, KILL_WORKER, LONG, IDLE_WORKER),
                    AT(1900, KILL_TASK, 0, 1), AT(1900, KILL_TASK, 0, 2), AT(1900, KILL_TASK, 0, 3) } },
      .most_ms = 4100, .counters = { COUNTS(REDONE_MAPS, 1, 1) } },
    { "map-differs-when-redone",
      { TWO(SOUND), .jobs = { JOB(8, 3, 1, .unrepeatable = true, .slow_start = 1) },
        .faults = { AT(4800, KILL_WORKER, LONG, OTHER_WORKER) } },
      .counters = { COUNTS(REDONE_MAPS, 4, 4), COUNTS(LAUNCHED_REDUCES, 5, 5) } },
    { "damaged-output", { FOUR(SOUND), .jobs = { JOB(8, 1, 1) }, .faults = { AT(1500, DAMAGE_MAP_OUTPUT, 0, 1) } },
      .counters = { COUNTS(REDONE_MAPS, 1, 1) } },
    { "reducer-on-a-bad-machine", { TWO(GARBLES), .jobs = { JOB(8, 2, 1) } } },
    { "unreachable-shuffle-server", { FOUR(UNFETCHABLE), .jobs = { JOB(8, 4, 1) } }, .most_ms = 30000 },
    { "worker-cut-off-from-its-peers", { FOUR(ISOLATED), .jobs = { JOB(8, 4, 1) } }, .most_ms = 32000 },
    { "only-large-worker-cut-off-from-its-peers",
      { .workers = { { 1 }, { 1 }, { 1 }, { 2, false, ISOLATED } }, .jobs = { MAPS(0, 2, 100, .extra_cores = 1) } },
      .most_ms = 85000 },

    /* Scheduling */
    { "reducers-hold-every-slot",
      { FOUR(SOUND), .jobs = { JOB(5, 3, 1) }, .faults = { AT(1300, KILL_WORKER, LONG, OTHER_WORKER) } },
      .most_ms = 3600, .counters = { COUNTS(PREEMPTED_REDUCES, 1, 2) } },
    { "more-jobs-than-slots", { ONE, .jobs = { JOB(2, 1, 1), JOB(2, 1, 1), JOB(2, 1, 1), JOB(2, 1, 1) } },
      .most_kills = 3 },
    { "only-large-worker-away",
      { .workers = { { 1 }, { 1, true } }, .jobs = { JOB(2, 1, 1, .large = true) },
        .faults = { AT(500, KILL_WORKER, 30000, 1) } },
      .least_ms = 30000, .most_ms = 33000 },
    { "full-disk", { FOUR(FULL_DISK), .jobs = { JOB(12, 3, 1) } },
      .most_ms = 5200, .counters = { COUNTS(FAILED_MAPS, 2, 2) } },
    { "worker-without-the-output", { TWO(BLIND), .jobs = { JOB(4, 1, 1) } }, .most_ms = 5200 },
    { "sound-worker-is-busy-for-long",
      { TWO(BLIND), .jobs = { MAPS(3000, 1, 100), MAPS(0, 1, 100000, .urgency = 1) } } },
    { "containers-cannot-start", { TWO(NO_FILES), .jobs = { JOB(4, 1, 1) } }, .most_ms = 5200 },
    { "every-disk-full",
      { .workers = { { 1, false, FULL_DISK }, { 1, false, FULL_DISK } }, .jobs = { JOB(4, 1, 4) },
        .faults = { AT(0, FILL_DISK, 0, 1) } },
      .state = PB__JOB_STATE__FAILED, .cause = "is full", .most_ms = 1000 },
    { "lost-workers-cost-no-retries",
      { TWO(SOUND), .jobs = { JOB(2, 1, 1) },
        .faults = { AT(500, KILL_WORKER, 10, OTHER_WORKER), AT(900, KILL_WORKER, 10, OTHER_WORKER) } },
      .counters = { COUNTS(FAILED_MAPS, 0, 0), COUNTS(KILLED_MAPS, 2, 2) } },
    { "task-always-fails", { FOUR(SOUND), .jobs = { JOB(4, 1, 4, .bad_maps = 1, .slow_start = 1) } },
      .state = PB__JOB_STATE__FAILED, .cause = "its code failed", .counters = { COUNTS(FAILED_MAPS, 4, 4) } },
    { "task-left-out", { FOUR(SOUND), .jobs = { JOB(4, 1, 2, .bad_maps = 1, .max_failed_percent = 25) } },
      .counters = { COUNTS(LEFT_OUT_MAPS, 1, 1) } },
    { "task-hangs", { ONE, .jobs = { JOB(1, 0, 2) }, .faults = { AT(500, HANG_TASK, 0, 1) } },
      .most_ms = 4200, .counters = { COUNTS(FAILED_MAPS, 1, 1) } },
    /* The three sound workers alone would take 5 s. */
    { "straggler", { FOUR(TENFOLD_SLOW), .jobs = { JOB(12, 3, 1, .speculative = true) } },
      .most_ms = 6500, .counters = { COUNTS(SPECULATIVE_MAPS, 1, 1) } },
    { "straggler-behind-reducers", { FOUR(TENFOLD_SLOW), .jobs = { JOB(4, 3, 1, .speculative = true) } },
      .most_ms = 3900, .counters = { COUNTS(SPECULATIVE_MAPS, 1, 1) } },
    { "straggler-without-backups", { FOUR(TENFOLD_SLOW), .jobs = { JOB(12, 3, 1) } }, .least_ms = 10000 },
    { "backup-fails",
      { TWO(TENFOLD_SLOW), .jobs = { JOB(2, 0, 1, .speculative = true) }, .faults = { AT(2000, KILL_TASK, 0, 1) } },
      .counters = { COUNTS(SPECULATIVE_MAPS, 1, 1), COUNTS(FAILED_MAPS, 1, 1) } },

    /* Sharing. The job that is checked comes first, whenever it is submitted. */
    { "fifty-jobs", { SLOTS(2), FIFTY(100), .queues = { { .weight = 3 } } }, .share = 0.75 },
    { "fifty-jobs-on-few-slots", { SLOTS(1), FIFTY(100), .queues = { { .weight = 2 } } }, .share = 2.0 / 3 },
    { "fifty-jobs-on-one-slot", { ONE, FIFTY(100), .queues = { [1] = { .weight = 4 } } }, .share = 0.2 },
    { "fifty-jobs-of-long-tasks", { SLOTS(4), FIFTY(1500), .queues = { { .weight = 2 } } },
      .share = 2.0 / 3, .most_kills = 25 },
    { "small-job-among-long-tasks", { SLOTS(2), .jobs = { MAPS(5000, 1, 100), MAPS(0, 8, LONG) } },
      .starts_within_ms = 1400, .most_kills = 1 },
    { "small-job-in-a-light-queue",
      { SLOTS(2), .jobs = { MAPS(5000, 1, 100, .queue = 1), MAPS(0, 8, LONG) }, .queues = { { .weight = 50 } } },
      .starts_within_ms = 1400, .most_kills = 1 },
    { "small-job-on-one-slot", { ONE, .jobs = { MAPS(5000, 2, 100), MAPS(0, 1, LONG) } },
      .starts_within_ms = 1400, .most_ms = 1700, .most_kills = 1 },
    { "small-job-of-wide-tasks",
      { .workers = { { 2 } }, .jobs = { MAPS(5000, 1, 100, .extra_cores = 1), MAPS(0, 2, LONG) } },
      .starts_within_ms = 1400, .most_kills = 2 },
    { "youngest-work-goes-first",
      { SLOTS(1), .jobs = { MAPS(0, 1, LONG), MAPS(4000, 1, LONG), MAPS(9000, 1, 100) } },
      .most_kills = 1, .counters = { COUNTS(PREEMPTED, 0, 0) } },
    { "small-job-among-fifty", { SLOTS(2), .jobs = { MAPS(8000, 2, 100), MAPS(0, 1, 15000, .copies = 49) } },
      .starts_within_ms = 1400, .most_ms = 1700, .most_kills = 5 },
    { "small-job-just-after-fifty", { SLOTS(2), .jobs = { MAPS(100, 2, 100), MAPS(0, 1, 15000, .copies = 49) } },
      .starts_within_ms = 1700, .most_ms = 2000, .most_kills = 5 },
    { "small-job-behind-waiting-newcomers",
      { SLOTS(1), .jobs = { MAPS(740, 1, 2000), MAPS(0, 1, 5000, .copies = 49) } },
      .epochs = 1, .starts_within_ms = 1700, .most_kills = 6, .counters = { COUNTS(PREEMPTED, 0, 0) } },
    { "hand-back-without-a-kill", { SLOTS(2), .jobs = { MAPS(0, 16, 700), MAPS(500, 8, 700) } },
      .counters = { COUNTS(HANDED_BACK, 2, 4), COUNTS(LAUNCHED_MAPS, 16, 16) } },
    { "equal-jobs-do-not-thrash",
      { .workers = { { 3 } }, .jobs = { MAPS(0, 12, 10000), MAPS(4000, 12, 10000) } }, .most_kills = 1 },
    { "user-with-many-jobs",
      { SLOTS(2), .jobs = { MAPS(5000, 16, 500, .user = 1), MAPS(0, 16, 500, .copies = 9) } }, .most_ms = 4800 },
    { "urgent-job", { SLOTS(2), .jobs = { MAPS(5000, 8, 1000, .urgency = 1), MAPS(0, 8, LONG) } },
      .most_ms = 3400, .most_kills = 4 },
    { "large-tasks-among-small-ones",
      { .workers = { { 4 } }, .jobs = { MAPS(4000, 2, 500, .extra_cores = 3), MAPS(0, 16, 400, .copies = 19, .uneven = true) } },
      .starts_within_ms = 2000, .most_ms = 20000, .most_kills = 4 },
    { "wide-tasks-are-not-killed-for-a-promise",
      { .workers = { { 2 }, { 2 } }, .queues = { { .weight = 4 }, { .weight = 2 } },
        .jobs = { MAPS(0, 6, 3000, .extra_cores = 1), MAPS(1000, 12, 5000, .queue = 1) } },
      .most_kills = 6 },
    { "queue-at-its-limit",
      { SLOTS(2), .jobs = { MAPS(0, 12, 1000) }, .queues = { { .max_cores = 3 } } }, .least_ms = 4000, .most_ms = 4100 },
    { "small-job-in-a-full-queue",
      { SLOTS(2), .jobs = { MAPS(5000, 1, 100), MAPS(0, 4, LONG) }, .queues = { { .max_cores = 2 } } },
      .starts_within_ms = 1400, .most_kills = 1 },
    { "one-job-at-a-time",
      { SLOTS(2), .jobs = { MAPS(50, 1, 1000), MAPS(0, 1, 3000) }, .queues = { { .max_jobs = 1 } } },
      .least_ms = 3900, .most_ms = 4100 },
    { "local-maps", { FOUR(SOUND), .jobs = { MAPS(0, 12, 1000, .local = true) } },
      .counters = { COUNTS(DATA_LOCAL_MAPS, 12, 12) } },
    { "few-local-maps", { FOUR(SOUND), .jobs = { MAPS(0, 2, 1, .local = true) } },
      .counters = { COUNTS(DATA_LOCAL_MAPS, 2, 2) } },

    /* Draining */
    { "drain-among-maps",
      { FOUR(SOUND), .jobs = { JOB(12, 3, 1, .slow_start = 1) }, .faults = { AT(1500, DRAIN_WORKER, 10, OTHER_WORKER) } },
      .epochs = 1, .loses_no_worker = true,
      .counters = { COUNTS(LAUNCHED_MAPS, 12, 12), COUNTS(LAUNCHED_REDUCES, 3, 3), COUNTS(HANDED_BACK, 1, 1) } },
    { "drain-the-app-master",
      { FOUR(SOUND), .jobs = { JOB(12, 3, 1, .slow_start = 1) }, .faults = { AT(1500, DRAIN_WORKER, 10, APP_MASTERS_WORKER) } },
      .epochs = 1, .loses_no_worker = true, .counters = { COUNTS(LAUNCHED_MAPS, 12, 12) } },
    { "drain-the-last-worker",
      { ONE, .jobs = { JOB(3, 2, 1) }, .faults = { AT(1500, DRAIN_WORKER, LONG, 1) } },
      .epochs = 1, .most_ms = 5100, .loses_no_worker = true, .counters = { COUNTS(LAUNCHED_MAPS, 3, 3) } },
    { "drain-through-a-master-restart",
      { TWO(SOUND), .jobs = { JOB(8, 1, 1, .slow_start = 1) },
        .faults = { AT(1500, DRAIN_WORKER, 10, OTHER_WORKER), AT(2500, KILL_MASTER, 200, 1) } },
      .epochs = 1, .loses_no_worker = true, .counters = { COUNTS(LAUNCHED_MAPS, 8, 8) } },

    /* The control plane */
    { "repeated-messages",
      { FOUR(SOUND), .jobs = { JOB(8, 2, 1) }, .faults = { AT(-START, REPEAT_MESSAGES, 20000, 1) } },
      .epochs = 1, .loses_no_worker = true, .counters = { COUNTS(LAUNCHED_MAPS, 8, 8) } },
    { "master-restarts", { FOUR(SOUND), .jobs = { JOB(12, 4, 1) }, .faults = { AT(1900, KILL_MASTER, 200, 1) } },
      .epochs = 1, .most_ms = 4100, .counters = { COUNTS(LAUNCHED_MAPS, 12, 12) } },
    { "master-restarts-during-submission",
      { ONE, .jobs = { JOB(1, 1, 1) }, .faults = { AT(2, KILL_MASTER, 200, 1) } }, .most_ms = 3000 },
    { "master-and-worker-die-together",
      { FOUR(SOUND), .jobs = { JOB(12, 4, 1) },
        .faults = { AT(1500, KILL_MASTER, 200, 1), AT(1600, KILL_WORKER, LONG, APP_MASTERS_WORKER) } },
      .epochs = 2, .counters = { COUNTS(RECOVERED_TASKS, 4, 4) } },
    { "master-pauses", { FOUR(SOUND), .jobs = { JOB(12, 4, 1) }, .faults = { AT(500, PAUSE_MASTER, 60000, 1) } },
      .epochs = 1, .loses_no_worker = true },
    { "whole-cluster-pauses",
      { TWO(SOUND), .jobs = { JOB(4, 2, 1) },
        .faults = { AT(500, PAUSE_MASTER, 60000, 1), AT(500, PAUSE_MACHINE, 60100, 1), AT(500, PAUSE_MACHINE, 60900, 2) } },
      .epochs = 1, .loses_no_worker = true, .counters = { COUNTS(LAUNCHED_MAPS, 4, 4) } },
    { "app-master-crashes",
      { FOUR(SOUND), .jobs = { JOB(12, 2, 1, .sampled = true) }, .faults = { AT(3500, KILL_APP_MASTER, 0, 1) } },
      .epochs = 2, .most_ms = 5600, .counters = { COUNTS(RECOVERED_TASKS, 9, 9) } },
    { "app-master-keeps-crashing",
      { ONE, .jobs = { JOB(4, 1, 1) },
        .faults = { AT(100, KILL_APP_MASTER, 0, 1), AT(200, KILL_APP_MASTER, 0, 1),
                    AT(300, KILL_APP_MASTER, 0, 1), AT(400, KILL_APP_MASTER, 0, 1) } },
      .state = PB__JOB_STATE__FAILED, .cause = "failed 4 times" },
    /* Each of these is noticed within 10 s, and then has one or two seconds of work left. */
    { "task-freezes", { ONE, .jobs = { JOB(1, 0, 2) }, .faults = { AT(600, PAUSE_TASK, LONG, 1) } },
      .most_ms = 11600 },
    { "app-master-freezes",
      { ONE, .jobs = { JOB(1, 0, 1) }, .faults = { AT(600, PAUSE_APP_MASTER, LONG, 1) } },
      .epochs = 2, .most_ms = 11600 },
    { "worker-returns-after-being-lost",
      { TWO(SOUND), .jobs = { JOB(2, 1, 1) }, .faults = { AT(600, CUT_OFF, 12000, OTHER_WORKER) } },
      .most_ms = 12600, .counters = { COUNTS(FAILED_MAPS, 0, 0) } },
};
// clang-format on

const size_t scenario_count = COUNT_OF(scenarios);

static void check_sharing(const struct scenario *scenario)
{
    int64_t kills = 0;
    for (size_t i = 1; i < world.job_count; i++)
        require(world.jobs[i].stored->state == PB__JOB_STATE__SUCCEEDED, "job %zu has failed",
                i + 1);
    for (size_t i = 0; world.job_count > 1 && i < world.job_count; i++)
        kills += counter_value(world.jobs[i].stored->report->counters, COUNTER_PREEMPTED);
    require(kills <= scenario->most_kills, "%" PRId64 " containers were preempted", kills);
    double first = (double)world.contested_core_ms[0],
           both = first + (double)world.contested_core_ms[1];
    double error =
        fabs(first / both - scenario->share) / fmin(scenario->share, 1 - scenario->share);
    require(!scenario->share || error <= 0.1, "the first queue had %.3f of %.0f core-ms",
            first / both, both);
}

void check_scenario(const struct scenario *scenario)
{
    const struct sim_job *job = &world.jobs[0];
    const Pb__JobRecord *record = job->stored;
    uint64_t took = job->ended_at - job->script.submit_at;
    require(record->state == (scenario->state ? scenario->state : PB__JOB_STATE__SUCCEEDED),
            "the job has %s: %s", job_state_name(record->state),
            record->cause ? record->cause : "");
    require(!scenario->cause || strstr(record->cause, scenario->cause), "the cause is: %s",
            record->cause);
    require(!scenario->epochs || record->epoch == scenario->epochs, "it had %u AppMasters",
            record->epoch);
    require(took >= scenario->least_ms && (!scenario->most_ms || took <= scenario->most_ms),
            "it took %" PRIu64 " ms", took);
    uint64_t waited = job->first_task_at - job->script.submit_at;
    require(!scenario->starts_within_ms || waited <= scenario->starts_within_ms,
            "it started after %" PRIu64 " ms", waited);
    check_sharing(scenario);
    require(!scenario->loses_no_worker || !world.workers_lost, "a worker was taken for lost");
    for (size_t i = 0; i < COUNT_OF(scenario->counters) && scenario->counters[i].given; i++) {
        struct expected_counter expected = scenario->counters[i];
        int64_t value = record->report->counters->values[expected.counter];
        require(value >= expected.least && value <= expected.most,
                "expected counter %zu is %" PRId64, i + 1, value);
    }
}
