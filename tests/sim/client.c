/* A job's client: it submits, may kill, and tidies up after a job that did not succeed. */
#include <stdio.h>

#include "base/job_status.h"
#include "tests/sim/network.h"

#define FOR_EVER_MS 1000000
#define LOOK_EVERY_MS 500

static uint32_t task_memory_mb(const struct sim_job *job)
{
    return job->script.large && job->script.reduces ? 2 * TASK_MB : TASK_MB;
}

static char *queue_name(const struct sim_job *job)
{
    return world.sharing.queues.items[job->script.queue].name;
}

static void call_master(struct sim_job *job, const ProtobufCMessage *message, answer_fn *on_answer)
{
    call_start((struct call){ job->client, &world.machines[0].daemon, message, on_answer, job,
                              FOR_EVER_MS });
}

static void follow(void *context)
{
    struct sim_job *job = context;
    if (!job_state_is_final(job->stored->state))
        after(job->client, LOOK_EVERY_MS, follow, job);
    else if (job->stored->state != PB__JOB_STATE__SUCCEEDED || job->stored->epoch > 1)
        job->has_staging = false;
}

static void on_submitted(void *context, const void *reply, const struct err *err)
{
    struct sim_job *job = context;
    require(reply, "Submit failed: %s", err->text);
    require(job->stored, "%s was acknowledged before it was stored", job->client->name);
    job->acknowledged = true;
    follow(job);
}

static void ask_for_id(void *context);

static void on_named(void *context, const void *reply, const struct err *err)
{
    (void)err;
    struct sim_job *job = context;
    if (!reply) { /* only small workers have joined */
        after(job->client, LOOK_EVERY_MS, ask_for_id, job);
        return;
    }
    char *id = ((const Pb__NewJobReply *)reply)->job;
    for (size_t i = 0; i < world.job_count; i++)
        require(strcmp(world.jobs[i].id.text, id) != 0, "%s was given out twice", id);
    (void)snprintf(job->id.text, sizeof job->id.text, "%s", id);
    job->has_staging = true;

    Pb__Resource spec = PB__RESOURCE__INIT;
    Pb__Submission submission = PB__SUBMISSION__INIT;
    Pb__Submit submit = PB__SUBMIT__INIT;
    spec.name = spec.sha256 = submission.name = "";
    submission.output = submission.staging = "";
    submission.job = id;
    submission.spec = &spec;
    submission.task_memory_mb = task_memory_mb(job);
    submission.has_task_cores = submission.has_priority = true;
    submission.task_cores += job->script.extra_cores;
    submission.priority += job->script.urgency;
    submission.queue = queue_name(job);
    submission.user = arena_printf(&world.arena, "user%u", job->script.user);
    submit.submission = &submission;
    call_master(job, &submit.base, on_submitted);
}

static void ask_for_id(void *context)
{
    struct sim_job *job = context;
    Pb__NewJob request = PB__NEW_JOB__INIT;
    request.task_memory_mb = task_memory_mb(job);
    request.has_task_cores = true;
    request.task_cores += job->script.extra_cores;
    request.queue = queue_name(job);
    call_master(job, &request.base, on_named);
}

void sim_client_start(struct sim_job *job)
{
    job->client = sim_new(struct process);
    process_start(job->client, &world.machines[0],
                  arena_printf(&world.arena, "job%td", job - world.jobs + 1));
    after(job->client, job->script.submit_at, ask_for_id, job);
}

static void on_killed(void *context, const void *reply, const struct err *err)
{
    struct sim_job *job = context;
    trace(job->client, "the kill is %s", reply ? "accepted" : err->text);
    job->kill_acknowledged |= reply != NULL;
}

void sim_client_kill(struct sim_job *job)
{
    Pb__KillJob request = PB__KILL_JOB__INIT;
    request.job = job->id.text;
    request.cause = "its user wished it";
    if (job->acknowledged)
        call_master(job, &request.base, on_killed);
}
