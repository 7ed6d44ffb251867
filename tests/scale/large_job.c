/* One job on the production cores of the master and the AppMaster, on simulated time, and then a
 * successor that reads its journal. Each runs in a process of its own, whose peak memory and CPU
 * time include the master's core and the stand-ins. This file stands for the AppMaster's shell. */
#include "tests/scale/large_job.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "worker/appmaster/core/journal.h"

#define TICK_MS 50
#define TIMELINE_MS 100
#define SPLIT_BYTES (128 * MIB)
#define SPLITS_IN_A_FILE 8
#define WORKERS_FOR_EACH_LOST 1000
#define MOST_BYTES 1000000000

struct large_job large_job;

static struct {
    size_t workers, maps, reduces;
    struct id_text id;
    struct arena arena;
    int journal_fd;
    uint64_t journal_size, asked_at;
    bool has_news;
} shell;

void expect(bool holds, const char *otherwise)
{
    if (holds)
        return;
    (void)fprintf(stderr, "at %" PRIu64 " ms: %s\n", simulated.now, otherwise);
    _exit(1);
}

void count_message(enum traffic kind, const ProtobufCMessage *message)
{
    size_t size = protobuf_c_message_get_packed_size(message);
    expect(size <= RPC_MAX_REQUEST_BYTES, "a message is larger than a call may be");
    large_job.traffic[kind].messages++;
    large_job.traffic[kind].bytes += size;
    large_job.traffic[kind].largest = max_u64(large_job.traffic[kind].largest, size);
}

/* As its receiver reads it. */
static void *carry(enum traffic kind, const ProtobufCMessage *message, struct arena *arena)
{
    struct buf bytes = { 0 };
    struct err err;
    count_message(kind, message);
    message_pack(message, &bytes);
    void *received = message_unpack(arena, message->descriptor, buf_slice(&bytes), &err);
    expect(received, "a message takes more memory than its reader allows");
    buf_free(&bytes);
    return received;
}

static void on_allocation(const struct cluster_job *job)
{
    (void)job;
    shell.has_news = true;
}

static void ask_master(void)
{
    struct job *job = &large_job.core;
    struct arena arena = { 0 };
    Pb__Allocate *request = job_next_request(job, true, &arena);
    request->address = "stand-in.invalid:1";
    request->report = job->planned ? job_report(job, &arena) : NULL;
    simulated_allocate(carry(TRAFFIC_ALLOCATIONS, &request->base, &arena));
    const Pb__Allocation *reply = cluster_allocation(
        &simulated.core, cluster_find_job(&simulated.core, shell.id.text), &arena);
    reply = carry(TRAFFIC_ALLOCATIONS, &reply->base, &arena);
    shell.has_news = false;
    shell.asked_at = simulated.now;
    job_take_allocation(job, reply, simulated.now);
    large_job.events++;
    containers_start(reply);
    arena_free(&arena);
}

static void send_timeline(void)
{
    do {
        struct arena arena = { 0 };
        const Pb__Attempts *batch = job_attempts(&large_job.core, 0, &arena);
        count_message(TRAFFIC_TIMELINE, &batch->base);
        count_message(TRAFFIC_TIMELINE, &((Pb__Empty)PB__EMPTY__INIT).base);
        job_forget_attempts(&large_job.core, batch->n_ended);
        arena_free(&arena);
    } while (large_job.core.ended.count >= ATTEMPTS_IN_A_BATCH);
}

static void act(void)
{
    struct job *job = &large_job.core;
    VEC_EACH (action, &job->actions) {
        if (action->kind == JOB_SLOT_CHANGED)
            containers_wake(action->container);
        else if (action->kind == JOB_MAP_FINISHED)
            containers_wake_reducers();
        shell.has_news |= action->kind == JOB_DEMAND_CHANGED;
    }
    job->actions.count = 0;
    expect(file_write_at(shell.journal_fd, buf_slice(&job->journal), shell.journal_size) == 0,
           "the journal cannot be written");
    shell.journal_size += job->journal.size;
    buf_free(&job->journal);
}

static void make_plan(void)
{
    Pb__JobSpec *spec = message_new(&shell.arena, &pb__job_spec__descriptor);
    for (size_t first = 0; first < shell.maps; first += SPLITS_IN_A_FILE) {
        Pb__InputFile *file = message_new(&shell.arena, &pb__input_file__descriptor);
        file->path = arena_printf(&shell.arena, "/shared/warehouse/events/part-%07zu", first);
        file->size = min_u64(shell.maps - first, SPLITS_IN_A_FILE) * SPLIT_BYTES;
        message_append(&shell.arena, spec, inputs, file);
    }
    struct settings settings = { 0 };
    struct err err;
    settings_put(&settings, SETTING_MAPS, "%zu", shell.maps);
    settings_put(&settings, SETTING_REDUCES, "%zu", shell.reduces);
    if (job_plan_make(&large_job.plan, spec, &settings, large_job.core.cluster_slots, &shell.arena,
                      &err) < 0)
        expect(false, err.text);
    expect(large_job.plan.n_splits == shell.maps, "the plan has another number of maps");
    settings_free(&settings);
}

static bool output_exists(void *context, const Pb__TaskResult *result)
{
    (void)context, (void)result;
    return true;
}

/* Returns the CPU seconds for which job_start() would keep the loop from answering. */
static double start_job(void)
{
    simulated_start(shell.workers, on_allocation);
    shell.id = simulated_submit(0);
    job_init(&large_job.core, shell.id.text, 1, simulated.workers[0].info.id, simulated.now);
    ask_master();

    struct buf earlier = { 0 }, journal = { 0 };
    expect(file_read_rest(shell.journal_fd, SIZE_MAX, &earlier, &(struct err){ 0 }) == 0,
           "the journal cannot be read");
    make_plan();
    Pb__JournalPlan plan = PB__JOURNAL_PLAN__INIT;
    plan.maps = (uint32_t)shell.maps;
    plan.reduces = large_job.plan.reduces;
    journal_inherit(&journal, &plan, buf_slice(&earlier), output_exists, NULL);
    buf_free(&earlier);

    struct phase_config any = {
        .cores = 1, .memory_mb = STAND_IN_TASK_MB, .max_attempts = 4, .speculative = true
    };
    struct job_config config = { .phases = { any, any, any }, .slow_start = 0.05 };
    config.phases[PB__TASK_KIND__MAP].tasks = plan.maps;
    config.phases[PB__TASK_KIND__MAP].order = large_job.plan.largest_first;
    config.phases[PB__TASK_KIND__REDUCE].tasks = plan.reduces;
    double began = cpu_seconds();
    job_start(&large_job.core, &config, &journal, simulated.now);
    return cpu_seconds() - began;
}

static void print_cost(const char *label)
{
    struct rusage usage;
    (void)getrusage(RUSAGE_SELF, &usage);
    printf("  %-18s %6ld MB at most %8.1f s of CPU\n", label, usage.ru_maxrss * 1024 / 1000000,
           cpu_seconds());
    expect(usage.ru_maxrss * 1024 < MOST_BYTES, "it took a gigabyte");
}

static void print_traffic(void)
{
    static const char *const labels[TRAFFIC_KINDS] = { "tasks", "progress", "news of maps",
                                                       "allocations", "timeline" };
    for (size_t i = 0; i < TRAFFIC_KINDS; i++)
        printf("  %-18s %9" PRIu64 " messages %9.1f MB, the largest %.1f KB\n", labels[i],
               large_job.traffic[i].messages, (double)large_job.traffic[i].bytes / 1e6,
               (double)large_job.traffic[i].largest / 1e3);
    double each = (double)large_job.news_entries / (double)(shell.workers * shell.reduces);
    printf("  a reducer hears %.2f entries for each worker, which has %zu maps\n", each,
           shell.maps / shell.workers);
    expect(each < STAND_IN_SLOTS, "reducers hear of too many maps");
}

static void pass_a_millisecond(void)
{
    struct job *job = &large_job.core;
    simulated_pass_a_millisecond();
    containers_pass_a_millisecond();
    if (simulated.now % TICK_MS == 0) {
        job_tick(job, simulated.now);
        large_job.events++;
    }
    if (simulated.now % TIMELINE_MS == 0)
        send_timeline();
    /* Its link has two connections. */
    if (simulated.now - shell.asked_at >= (shell.has_news ? job_pace_ms(job) / 2 : RPC_HOLD_MS))
        ask_master();
    act();
}

static void run_job(void)
{
    struct job *job = &large_job.core;
    const int64_t *counters = job->counters.values;
    start_job();
    while (job->stage == JOB_RUNNING && !counters[COUNTER_LAUNCHED_REDUCES])
        pass_a_millisecond();
    for (size_t i = shell.workers - 1; i > 0; i -= min_u64(i, WORKERS_FOR_EACH_LOST))
        simulated.workers[i].is_dead = true;
    while (job->stage == JOB_RUNNING)
        pass_a_millisecond();
    expect(job->stage == JOB_TASKS_DONE, job->cause);
    expect(containers_checked_maps() == shell.maps, "a reducer lacks a map");
    printf("%zu workers, %zu maps, %zu reducers: %.0f simulated seconds, %" PRId64
           " backups, %" PRId64 " maps redone\n",
           shell.workers, shell.maps, shell.reduces, (double)simulated.now / 1000,
           counters[COUNTER_SPECULATIVE_MAPS], counters[COUNTER_REDONE_MAPS]);
    print_cost("AppMaster");
    printf("  %-18s %9" PRIu64 ", %.0f a CPU second\n", "events", large_job.events,
           (double)large_job.events / cpu_seconds());
    print_traffic();
    printf("  %-18s %6" PRIu64 " MB\n", "journal", shell.journal_size / 1000000);
}

static void run_successor(void)
{
    double replay = start_job();
    expect(large_job.core.stage == JOB_TASKS_DONE, "the successor has tasks to run again");
    print_cost("successor");
    printf("  %-18s %.1f s of that\n", "replay", replay);
}

static bool run_apart(void (*run)(void))
{
    int status;
    pid_t child = fork();
    if (child == 0) {
        run();
        _exit(fflush(stdout) != 0);
    }
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

int main(int argc, char **argv)
{
    size_t *sizes[] = { &shell.workers, &shell.maps, &shell.reduces };
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        int64_t number;
        if (argc != 4 || !text_to_integer(argv[i + 1], &number) || number < 2) {
            (void)fprintf(stderr, "usage: %s WORKERS MAPS REDUCERS, each at least 2\n", argv[0]);
            return 2;
        }
        *sizes[i] = (size_t)number;
    }
    (void)setvbuf(stdout, NULL, _IOLBF, 0);
    FILE *journal = tmpfile();
    expect(journal, "there is no room for the journal");
    shell.journal_fd = fileno(journal);
    bool passed = run_apart(run_job) && run_apart(run_successor);
    (void)fclose(journal);
    return !passed;
}
