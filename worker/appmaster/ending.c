/* Carries out the end of a job. Its steps block, so they run off the loop. */
#include "worker/appmaster/core/ending.h"

#include "base/clock.h"
#include "base/fault_point.h"
#include "storage/storage.h"
#include "worker/appmaster/shell.h"
#include "worker/steps.h"

#define RETRY_PAUSE_MS 50

struct end_of_job {
    struct app_master *master;
    struct ending ending;
    VEC(Pb__SaveAttempts *) batches; /* of attempts that the master may lack; at least one */
};

/* The last batch rides on the call that decides the job's end. */
static void add_attempts(const struct end_of_job *end, const ProtobufCMessage *request)
{
    Pb__Attempts *attempts = end->batches.items[end->batches.count - 1]->attempts;
    attempts->sent_ms = now_ms();
    if (end->ending.step == END_COMMIT)
        ((Pb__Commit *)request)->attempts = attempts;
    else if (end->ending.step == END_ABORT)
        ((Pb__Abort *)request)->attempts = attempts;
}

/* The master moves on once a job has ended, so a backlog has to reach it first. */
static void send_backlog(const struct end_of_job *end, struct rpc_client *master)
{
    uint64_t deadline = now_ms() + RPC_PATIENCE_MS;
    for (size_t i = 0; i + 1 < end->batches.count; i++)
        while (now_ms() < deadline && attempts_send(master, end->batches.items[i]) == ERR_NETWORK)
            sleep_ms(RETRY_PAUSE_MS);
}

static int use_storage(struct ending *ending, const Pb__JobSpec *spec, struct err *err)
{
    const char *staging = spec->staging;
    const struct storage *storage = storage_of(staging);
    if (ending->step == END_DISCARD)
        return storage->discard(staging, err);
    if (storage->check_staging(staging, err) < 0)
        return -1;
    if (ending->step == END_GATHER)
        return storage->gather(staging, ending->winners, ending->winner_count, ending->commit, err);
    if (ending->step == END_PUBLISH)
        return storage->publish(staging, ending->commit, spec->output, err);
    return storage->withdraw(staging, ending->commit, err);
}

/* A master that is restarting will answer in the end; if it has moved on, the worker kills us. */
static void finish(void *context)
{
    static const char *const fault_points[END_FINISHED] = {
        [END_GATHER] = "before-gather",         [END_COMMIT] = "before-commit-record",
        [END_PUBLISH] = "before-publish",       [END_PUBLISHED] = "after-publish",
        [END_UNREGISTER] = "before-unregister",
    };
    struct end_of_job *end = context;
    struct ending *ending = &end->ending;
    struct rpc_client *master = rpc_client_new(&end->master->master);
    send_backlog(end, master);
    while (ending->step < END_FINISHED) {
        struct arena arena = { 0 };
        struct err err;
        enum ending_step step = ending->step;
        if (fault_points[step])
            fault_point(fault_points[step]);
        const ProtobufCMessage *request = ending_request(ending, &arena);
        add_attempts(end, request);
        int rc = request ? rpc_send(master, request, &err)
                         : use_storage(ending, end->master->context.spec, &err);
        ending_advance(ending, rc < 0 ? &err : NULL);
        arena_free(&arena);
        if (ending->step == step)
            sleep_ms(RETRY_PAUSE_MS);
    }
    if (ending->step == END_QUIT)
        (void)attempts_send(master, end->batches.items[end->batches.count - 1]);
    rpc_client_free(master);
}

static void on_finished(void *context)
{
    struct end_of_job *end = context;
    if (end->ending.step == END_QUIT)
        end->master->fatal = end->ending.why;
    (void)event_base_loopbreak(end->master->loop);
    ending_free(&end->ending);
    vec_free(&end->batches);
    free(end);
}

void app_master_end(struct app_master *master)
{
    struct arena arena = { 0 };
    struct end_of_job *end = xcalloc(1, sizeof *end);
    end->master = master;
    mask_text(&master->mask, master->job.cause);
    ending_begin(&end->ending, &master->job, app_master_report(master, true, &arena));
    const struct container_context *context = &master->context;
    if (end->ending.step == END_GATHER)
        end->ending.next = step_after(context->spec, context->launch->container->step,
                                      end->ending.report->counters, &end->ending.arena);
    for (size_t from = 0; !from || from < master->job.ended.count; from += ATTEMPTS_IN_A_BATCH)
        vec_push(&end->batches, app_master_attempts(master, from, &end->ending.arena));
    arena_free(&arena);
    loop_offload(master->loop, finish, on_finished, end);
}
