/* Calls to a master, over its socket, from every role. Honest workers and clients keep jobs
 * running, so that the other calls find something to act on. */
#include "base/job_status.h"
#include "monitor/status_json.h"
#include "proto/history.pb-c.h"
#include "tests/fuzz/live_master.h"
#include "tests/fuzz/rpc.h"

#define WORKERS 2
#define JOBS 3
#define MOST_STEPS 60
#define SPEC_HASH "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"

static const struct {
    const ProtobufCMessageDescriptor *request, *reply;
    enum role role;
} methods[] = {
#define METHOD(request, reply, role)                                                               \
    {                                                                                              \
        &pb__##request##__descriptor, &pb__##reply##__descriptor, role                             \
    }
    METHOD(allocate, allocation, ROLE_JOB),
    METHOD(commit, empty, ROLE_JOB),
    METHOD(published, empty, ROLE_JOB),
    METHOD(abort, empty, ROLE_JOB),
    METHOD(unregister, empty, ROLE_JOB),
    METHOD(save_log, empty, ROLE_JOB),
    METHOD(save_attempts, empty, ROLE_JOB),
    METHOD(heartbeat, node_orders, ROLE_WORKER),
    METHOD(download, download_reply, ROLE_WORKER),
    METHOD(new_job, new_job_reply, ROLE_USER),
    METHOD(upload, empty, ROLE_USER),
    METHOD(submit, empty, ROLE_USER),
    METHOD(get_job, job_status, ROLE_USER),
    METHOD(list_jobs, job_list, ROLE_USER),
    METHOD(kill_job, empty, ROLE_USER),
    METHOD(list_nodes, node_list, ROLE_USER),
    METHOD(list_history, history_list, ROLE_USER),
    METHOD(read_history, download_reply, ROLE_USER),
    METHOD(get_timeline, timeline, ROLE_USER),
    METHOD(get_settings, job_settings, ROLE_USER),
    METHOD(new_link, link, ROLE_USER),
    METHOD(list_tokens, token_list, ROLE_OPERATOR),
    METHOD(drain_node, node_list, ROLE_OPERATOR),
    METHOD(create_token, create_token_reply, ROLE_OPERATOR),
    METHOD(revoke_token, empty, ROLE_OPERATOR),
#undef METHOD
};

/* What the callers know. It lasts for one input. */
static struct callers {
    const char *user_token;
    const char *jobs[JOBS], *job; /* `job` is the one that the call at hand is about */
    size_t n_jobs;
    const Pb__NodeOrders *orders[WORKERS];
    uint64_t sequence;
} callers;

static const char *token_of(enum role role)
{
    if (role == ROLE_USER)
        return callers.user_token;
    return live_master_token(role, role == ROLE_JOB ? callers.job : "secret");
}

/* Returns NULL if the call fails, or is held. */
static void *call(const ProtobufCMessage *request, enum role role)
{
    size_t i = 0;
    while (methods[i].request != request->descriptor)
        i++;
    return live_call(&live_calls, request, methods[i].reply, token_of(role));
}

static void send_heartbeat(size_t worker, struct slice *input)
{
    Pb__Node node = PB__NODE__INIT;
    node.id = worker + 1;
    node.name = node.address = worker ? "two:1" : "one:1";
    node.slots = 2;
    node.memory_mb = 2000;
    node.has_switches_user = node.switches_user = true;
    Pb__Heartbeat heartbeat = PB__HEARTBEAT__INIT;
    heartbeat.node = &node;
    heartbeat.sequence = ++callers.sequence;
    const Pb__NodeOrders *orders = callers.orders[worker];
    heartbeat.seen_version = orders ? orders->version : 0;
    size_t ended = draw_below(input, 8);
    for (size_t i = 0; orders && i < orders->n_containers; i++) {
        Pb__ContainerExit *exit = message_new(&fuzz_arena, &pb__container_exit__descriptor);
        exit->id = orders->containers[i]->id;
        exit->cause = "it crashed";
        if (i + 1 == ended)
            message_append(&fuzz_arena, &heartbeat, exits, exit);
        else
            message_append(&fuzz_arena, &heartbeat, containers, orders->containers[i]);
    }
    for (size_t i = 0; orders && i < orders->n_jobs; i++)
        message_append(&fuzz_arena, &heartbeat, jobs, orders->jobs[i]->job);
    const Pb__NodeOrders *reply = call(&heartbeat.base, ROLE_WORKER);
    callers.orders[worker] = reply ? reply : orders;
}

static void report_as_workers(struct slice *input)
{
    for (size_t worker = 0; worker < WORKERS; worker++)
        send_heartbeat(worker, input);
}

static const char *choose_text(struct slice *input, const char *field)
{
    static const char *const choices[][4] = {
        { "sha256", SPEC_HASH, SPEC_HASH, SPEC_HASH }, { "queue", "default", "small", "default" },
        { "name", "one", "ann", SPEC_HASH },           { "role", "user", "worker", "monitor" },
        { "address", "one:2", "two:2", "one:2" },
    };
    unsigned choice = draw_below(input, 4);
    if (choice == 3)
        return NULL;
    if (strcmp(field, "job") == 0 || strcmp(field, "jobs") == 0)
        return callers.job;
    if (strcmp(field, "attempt") == 0 || (strcmp(field, "name") == 0 && draw_below(input, 2)))
        return arena_strdup(&fuzz_arena, attempt_name(callers.job, (struct attempt_id){ 0 }).text);
    for (size_t i = 0; i < COUNT_OF(choices); i++)
        if (strcmp(field, choices[i][0]) == 0)
            return choices[i][1 + choice];
    return "one:1";
}

static uint64_t choose_number(uint64_t small, const char *field)
{
    const struct cluster_job *job = cluster_find_job(&live_master.cluster, callers.job);
    const Pb__NodeOrders *orders = callers.orders[small % WORKERS];
    if (strcmp(field, "sequence") == 0)
        return ++callers.sequence;
    if (strcmp(field, "seen_version") == 0)
        return live_master.cluster.stamp - small;
    if (strcmp(field, "epoch") == 0 && job)
        return job->record->epoch;
    if (text_ends_with(field, "memory_mb"))
        return 300 * (small + 1);
    bool is_container =
        strcmp(field, "released") == 0 || strstr(field, "container") || strcmp(field, "id") == 0;
    if (is_container && orders && small / WORKERS < orders->n_containers)
        return orders->containers[small / WORKERS]->id;
    return small;
}

static const struct chooser chooser = { choose_text, choose_number };

static void submit_job(struct slice *input)
{
    if (callers.n_jobs == JOBS)
        return;
    enum role role = callers.n_jobs % 2 ? ROLE_OPERATOR : ROLE_USER;
    Pb__NewJob new_job = PB__NEW_JOB__INIT;
    new_job.task_memory_mb = 100;
    const Pb__NewJobReply *named = call(&new_job.base, role);
    if (!named)
        return;
    callers.job = callers.jobs[callers.n_jobs++] = named->job;
    Pb__Upload upload = PB__UPLOAD__INIT;
    upload.job = named->job;
    upload.sha256 = SPEC_HASH;
    struct buf spec = { 0 };
    message_pack(draw_message(input, &pb__job_spec__descriptor, (struct chooser){ 0 }), &spec);
    upload.data = field_of_slice(fuzz_keep(&spec));
    call(&upload.base, role);
    Pb__Submit *submit = draw_message(input, &pb__submit__descriptor, chooser);
    Pb__Submission *submission = submit->submission;
    submission->job = named->job;
    submission->spec->sha256 = SPEC_HASH;
    submission->spec->size = upload.data.len;
    submission->n_files = 0;
    call(&submit->base, role);
}

static size_t count_ended_besides(const char *id)
{
    size_t count = 0;
    for (size_t i = 0; i < callers.n_jobs; i++) {
        const struct cluster_job *job = cluster_find_job(&live_master.cluster, callers.jobs[i]);
        count +=
            strcmp(callers.jobs[i], id) != 0 && (!job || job_state_is_final(job->record->state));
    }
    return count;
}

static void make_any_call(struct slice *input)
{
    size_t method = draw_below(input, COUNT_OF(methods)), job = draw_below(input, JOBS);
    callers.job = job < callers.n_jobs ? callers.jobs[job] : callers.job;
    enum role role = draw_below(input, 8) == 7 ? 1U << draw_below(input, 5) : methods[method].role;
    size_t ended = count_ended_besides(callers.job);
    call(draw_message(input, methods[method].request, chooser), role);
    REQUIRE(role != ROLE_JOB || count_ended_besides(callers.job) == ended);
}

static void post_any_bytes(struct slice *input)
{
    size_t method = draw_below(input, COUNT_OF(methods));
    live_post(&live_calls, methods[method].request->short_name, token_of(methods[method].role),
              draw_piece(input));
}

static void pass_time(struct slice *input)
{
    for (unsigned ticks = 1 + draw_below(input, 64); ticks; ticks--)
        live_master_tick();
}

static void hang_up_or_restart(struct slice *input)
{
    if (draw_below(input, 2))
        live_master_restart();
    else
        live_hang_up(&live_calls);
}

static void look_at_status(struct slice *input)
{
    ask_for_status(input, callers.job, token_of(draw_below(input, 2) ? ROLE_USER : ROLE_MONITOR));
}

static void check_json(json_t *json)
{
    char *text = json_dumps(json, 0);
    REQUIRE(text);
    free(text);
    json_decref(json);
}

/* Nothing that a caller stored keeps the operator from seeing the cluster. */
static void check_views(void)
{
    const Pb__JobList *jobs =
        call(message_new(&fuzz_arena, &pb__list_jobs__descriptor), ROLE_OPERATOR);
    const Pb__NodeList *nodes =
        call(message_new(&fuzz_arena, &pb__list_nodes__descriptor), ROLE_OPERATOR);
    REQUIRE(jobs && nodes);
    check_json(job_list_json(jobs));
    check_json(node_list_json(nodes));
    for (size_t i = 0; i < jobs->n_jobs; i++) {
        Pb__GetJob request = PB__GET_JOB__INIT;
        request.job = jobs->jobs[i]->record->submission->job;
        const Pb__JobStatus *status = call(&request.base, ROLE_OPERATOR);
        REQUIRE(status);
        check_json(job_status_json(status));
    }
}

void run_master_calls(struct slice input)
{
    static void (*const steps[])(struct slice *) = {
        make_any_call, make_any_call,      report_as_workers, submit_job,
        pass_time,     hang_up_or_restart, post_any_bytes,    look_at_status,
    };
    live_master_start();
    callers = (struct callers){ .job = FUZZ_JOB, .user_token = live_master_create_user("ann") };
    for (size_t i = 0; i < 2; i++) {
        report_as_workers(&SLICE_EMPTY);
        submit_job(&SLICE_EMPTY);
    }
    report_as_workers(&SLICE_EMPTY);
    REQUIRE(callers.orders[0] && callers.orders[1]);
    REQUIRE(callers.orders[0]->n_containers + callers.orders[1]->n_containers > 0);

    for (size_t count = 0; input.size && count < MOST_STEPS; count++)
        DRAW_FROM(&input, steps)(&input);
    check_views();
    live_master_stop();
}

void seed_master_calls(void)
{
    for (unsigned i = 0; i < COUNT_OF(methods); i++)
        fuzz_seed(arena_printf(&fuzz_arena, "0%c00", '0' + i), varied_choices(i, 150));
    for (unsigned i = 0; i < status_path_count; i++)
        SEED(arena_printf(&fuzz_arena, "70%c08", '0' + i), "?limit=1");
}
