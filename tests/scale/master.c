/* How many containers a real master grants in a second, over TLS. Each stand-in is a thread with a
 * connection of its own. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/process.h"
#include "base/text.h"
#include "net/rpc_client.h"
#include "tests/scale/stand_ins.h"

#define WARM_UP_MS 2000
#define WAVE 50
#define STACK_BYTES (256 * KIB)

static struct {
    const char *address;
    struct secret secret;
    struct public_key key;
    atomic_bool has_begun;
    size_t started;
    atomic_size_t ready, submitted;
    atomic_uint_fast64_t grants;
} bench;

static _Noreturn void fail(const struct err *err)
{
    (void)fprintf(stderr, "%s\n", err->text);
    _exit(1);
}

static struct rpc_client *connect_as(enum role role, const char *subject)
{
    struct token token = token_make(&bench.secret, role, subject);
    return rpc_client_new(&(struct rpc_peer){ bench.address, token.text, bench.key });
}

static void *call(struct rpc_client *client, const void *request,
                  const ProtobufCMessageDescriptor *reply, struct arena *arena)
{
    struct err err;
    void *answer = rpc_call(client, request, reply, arena, &err);
    if (!answer)
        fail(&err);
    return answer;
}

static void *be_worker(void *context)
{
    struct stand_in_worker *worker = context;
    struct rpc_client *client = connect_as(ROLE_WORKER, "node");
    for (struct arena arena = { 0 };; arena_free(&arena)) {
        stand_in_take_orders(worker, call(client, stand_in_heartbeat(worker, &arena),
                                          &pb__node_orders__descriptor, &arena));
        bench.ready += worker->sequence == 1;
    }
    return NULL;
}

static void submit(struct stand_in_job *job)
{
    struct rpc_client *client = connect_as(ROLE_OPERATOR, "bench");
    struct arena arena = { 0 };
    Pb__NewJob new_job = PB__NEW_JOB__INIT;
    const Pb__NewJobReply *named = call(client, &new_job, &pb__new_job_reply__descriptor, &arena);
    (void)snprintf(job->id.text, sizeof job->id.text, "%s", named->job);
    Pb__Submit request = PB__SUBMIT__INIT;
    request.submission = stand_in_submission(job->id.text, bench.submitted++, &arena);
    Pb__Upload upload = PB__UPLOAD__INIT;
    upload.job = job->id.text;
    upload.sha256 = request.submission->spec->sha256;
    call(client, &upload, &pb__empty__descriptor, &arena);
    call(client, &request, &pb__empty__descriptor, &arena);
    arena_free(&arena);
    rpc_client_free(client);
}

static void *be_app_master(void *context)
{
    struct stand_in_job *job = context;
    submit(job);
    struct rpc_client *client = connect_as(ROLE_JOB, job->id.text);
    for (struct arena arena = { 0 };; arena_free(&arena)) {
        Pb__Allocate *request = stand_in_allocate(job, SIZE_MAX, &arena);
        request->wanted = bench.has_begun ? request->wanted : 0;
        job->grants = 0;
        stand_in_take_allocation(job, call(client, request, &pb__allocation__descriptor, &arena));
        bench.grants += job->grants;
        bench.ready += job->sequence == 1;
    }
    return NULL;
}

static void await_all(void)
{
    while (bench.ready < bench.started)
        sleep_ms(1);
}

/* In waves, as a master takes only so many handshakes at once. */
static void start(void *(*run)(void *), void *context)
{
    pthread_t thread;
    pthread_attr_t small;
    if (pthread_attr_init(&small) != 0 || pthread_attr_setstacksize(&small, STACK_BYTES) != 0 ||
        pthread_create(&thread, &small, run, context) != 0)
        abort();
    if (++bench.started % WAVE == 0)
        await_all();
}

static double seconds_on(clockid_t clock)
{
    struct timespec time;
    (void)clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
    int64_t pid, workers, jobs, seconds;
    clockid_t master_cpu;
    if (argc != 7 || !text_to_integer(argv[3], &pid) || !text_to_integer(argv[4], &workers) ||
        !text_to_integer(argv[5], &jobs) || !text_to_integer(argv[6], &seconds) || workers < 1 ||
        jobs < 1 || seconds < 1 || clock_getcpuclockid((pid_t)pid, &master_cpu) != 0) {
        (void)fprintf(stderr, "usage: %s MASTER SECRET_FILE MASTER_PID WORKERS JOBS SECONDS\n",
                      argv[0]);
        return 2;
    }
    struct err err;
    if (secret_load(&bench.secret, argv[2], &err) < 0)
        fail(&err);
    bench.address = argv[1];
    bench.key = tls_public_key(bench.secret.text);
    process_raise_file_limit();
    for (size_t i = 0; i < (size_t)workers; i++) {
        struct stand_in_worker *worker = xmalloc(sizeof *worker);
        stand_in_worker_init(worker, i);
        start(be_worker, worker);
    }
    await_all();
    for (size_t i = 0; i < (size_t)jobs; i++) {
        struct stand_in_job *job = xcalloc(1, sizeof *job);
        job->wanted = (uint32_t)divide_up(2 * (uint64_t)workers * STAND_IN_SLOTS, (uint64_t)jobs);
        start(be_app_master, job);
    }
    await_all();
    bench.has_begun = true;
    sleep_ms(WARM_UP_MS);

    double wall = seconds_on(CLOCK_MONOTONIC), cpu = seconds_on(master_cpu);
    bench.grants = 0;
    sleep_ms((uint64_t)seconds * 1000);
    double grants = (double)bench.grants;
    printf(
        "master, %d workers, %d jobs: %.0f allocations a second, %.0f a second of its CPU time\n",
        (int)workers, (int)jobs, grants / (seconds_on(CLOCK_MONOTONIC) - wall),
        grants / (seconds_on(master_cpu) - cpu));
    (void)fflush(stdout);
    _exit(grants == 0);
}
