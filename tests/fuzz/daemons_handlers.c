/* Calls to an AppMaster over its socket, and the report that it then makes of them. */
#include "tests/fuzz/daemons.h"
#include "tests/fuzz/live_job.h"
#include "tests/fuzz/live_server.h"
#include "worker/appmaster/shell.h"

#define MOST_CALLS 20

static struct app_master master;
static struct live_server server;

/* The linker puts this in place of app_master_end(), which would publish the output. */
void skip_ending(struct app_master *ended) __asm__("__wrap_app_master_end");
void skip_ending(struct app_master *ended)
{
    (void)ended;
}

static void start_server(void)
{
    static Pb__Launch launch = PB__LAUNCH__INIT;
    static Pb__JobSpec spec = PB__JOB_SPEC__INIT;
    static Pb__Container container = PB__CONTAINER__INIT;
    launch.container = &container;
    launch.listen = xstrdup(fuzz_socket("appmaster"));
    launch.token = xstrdup(token_make(&(struct secret){ "secret" }, ROLE_JOB, FUZZ_JOB).text);
    master.context =
        (struct container_context){ .launch = &launch, .job = FUZZ_JOB, .spec = &spec };
    master.loop = loop_new();
    /* On a loop that never runs: allocations come from allocate(). */
    master.master.address = launch.listen;
    master.master.token = launch.token;
    master.link = state_link_start(loop_new(), &master.master, &(struct state_link_owner){ 0 });
    struct err err;
    REQUIRE_OK(app_master_serve_tasks(&master, &err), &err);
    server = (struct live_server){ .loop = master.loop, .address = launch.listen };
}

/* A split starts at its map's number, and the sample's after them all. */
static Pb__Split *make_split(uint64_t start)
{
    struct slice one_range = slice_of("1");
    Pb__Split *split = draw_message(&one_range, &pb__split__descriptor, (struct chooser){ 0 });
    REQUIRE(split->n_ranges == 1);
    split->ranges[0]->start = start;
    return split;
}

static void make_plan(void)
{
    const struct phase *phases = master.job.phases;
    size_t maps = phases[PB__TASK_KIND__MAP].config.tasks;
    master.plan = (struct job_plan){ .splits = arena_array(&fuzz_arena, Pb__Split *, maps),
                                     .n_splits = maps,
                                     .reduces = phases[PB__TASK_KIND__REDUCE].config.tasks,
                                     .sample = make_split(maps) };
    for (size_t i = 0; i < maps; i++)
        master.plan.splits[i] = make_split(i);
    master.planned_slots = master.job.cluster_slots;
}

static void *call(const ProtobufCMessage *request, const ProtobufCMessageDescriptor *reply)
{
    return live_call(&server, request, reply, master.context.launch->token);
}

static void ask_for_task(struct slice *input)
{
    const Pb__Assignment *reply =
        call(&draw_next_task(input, &master.job)->base, &pb__assignment__descriptor);
    const Pb__AttemptId *attempt = reply ? reply->attempt : NULL;
    if (!attempt || attempt->kind == PB__TASK_KIND__REDUCE)
        REQUIRE(!reply || !reply->split);
    else
        REQUIRE(reply->split &&
                reply->split->ranges[0]->start ==
                    (attempt->kind == PB__TASK_KIND__MAP ? attempt->task : reply->maps));
}

static void report_progress(struct slice *input)
{
    call(&draw_progress(input, &master.job)->base, &pb__empty__descriptor);
}

static void ask_for_maps(struct slice *input)
{
    const Pb__MapOutputs *reply =
        call(&draw_get_map_outputs(input, &master.job)->base, &pb__map_outputs__descriptor);
    if (reply)
        check_map_outputs(&master.job, reply);
}

static void call_as_stranger(struct slice *input)
{
    struct token token = token_make(&(struct secret){ "another" }, ROLE_JOB, FUZZ_JOB);
    REQUIRE(live_post(&server, "NextTask", token.text, draw_piece(input)).status >= 400);
}

static void post_any_bytes(struct slice *input)
{
    static const char *const methods[] = { "NextTask", "Progress", "GetMapOutputs", "Fetch" };
    const char *method = DRAW_FROM(input, methods);
    live_post(&server, method, master.context.launch->token, draw_piece(input));
}

void run_handlers(struct slice input)
{
    static void (*const steps[])(struct slice *) = {
        ask_for_task, ask_for_task, report_progress, ask_for_maps, post_any_bytes, call_as_stranger,
    };
    if (!server.loop)
        start_server();
    start_job(&input, &master.job);
    master.job.actions.count = 0; /* it is planned already */
    make_plan();
    for (size_t calls = 0; input.size && calls < MOST_CALLS; calls++) {
        allocate(&master.job);
        DRAW_FROM(&input, steps)(&input);
        check_job(&master.job);
    }
    live_hang_up(&server);
    work_honestly(&master.job);
    REQUIRE(master.job.stage != JOB_RUNNING);
    message_clone(&fuzz_arena, &app_master_report(&master, true, &fuzz_arena)->base);
    message_clone(&fuzz_arena, &app_master_attempts(&master, 0, &fuzz_arena)->base);
    job_free(&master.job);
}

void seed_handlers(void)
{
    for (unsigned i = 0; i < 8; i++)
        fuzz_seed("321101010", varied_choices(i, 300));
}
