/* The end of a job. Its steps block, so they run off the loop, on copies of what they need. */
#include "base/clock.h"
#include "base/fault_point.h"
#include "storage/storage.h"
#include "worker/appmaster/shell.h"

#define RETRY_PAUSE_MS 100

struct ending {
    struct app_master *master;
    struct arena arena;
    struct rpc_client *client;
    Pb__Unregister result;
    char *cause;
    const struct id_text *winners; /* NULL unless all tasks are done */
    size_t winner_count;
    Pb__CommitRecord *commit;
    struct err err; /* why this AppMaster could not see the job to its end */
};

/* A master that is restarting will answer in the end; if it has moved on, the worker kills us. */
static int tell_master(struct ending *ending, const ProtobufCMessage *request, struct err *err)
{
    int rc;
    while ((rc = rpc_send(ending->client, request, err)) < 0 && err->kind == ERR_NETWORK)
        sleep_ms(RETRY_PAUSE_MS);
    return rc;
}

static int gather_and_commit(struct ending *ending, const Pb__JobSpec *spec, struct err *err)
{
    Pb__Commit request = PB__COMMIT__INIT;
    request.job = ending->result.job;
    request.report = ending->result.report;
    request.commit = message_new(&ending->arena, &pb__commit_record__descriptor);
    request.commit->epoch = ending->result.epoch;
    fault_point("before-gather");
    if (storage_of(spec->staging)
            ->gather(spec->staging, ending->winners, ending->winner_count, request.commit, err) < 0)
        return -1;
    fault_point("before-commit-record");
    if (tell_master(ending, &request.base, err) < 0)
        return -1;
    ending->commit = request.commit;
    return 0;
}

static void finish(void *context)
{
    struct ending *ending = context;
    const Pb__JobSpec *spec = ending->master->context.spec;
    const struct storage *storage = storage_of(spec->staging);
    struct err err, ignored;
    int rc = ending->winners ? gather_and_commit(ending, spec, &err) : 0;
    if (ending->commit) {
        fault_point("before-publish");
        rc = storage->publish(spec->staging, ending->commit, spec->output, &err);
        fault_point("after-publish");
        ending->result.published = rc == 0;
    }
    /* A successor would share the staging place, so first the master must agree that the job is
     * over. */
    if (!ending->result.published) {
        Pb__Abort abort = PB__ABORT__INIT;
        abort.job = ending->result.job;
        abort.epoch = ending->result.epoch;
        abort.cause = rc < 0 ? err.text : ending->cause;
        if (tell_master(ending, &abort.base, &ending->err) < 0)
            return;
    }
    (void)storage->discard(spec->staging, &ignored); /* the client tries too */
    fault_point("before-unregister");
    (void)tell_master(ending, &ending->result.base, &ending->err);
}

static void on_finished(void *context)
{
    struct ending *ending = context;
    ending->master->fatal = ending->err;
    (void)event_base_loopbreak(ending->master->loop);
    rpc_client_free(ending->client);
    arena_free(&ending->arena);
    free(ending);
}

void app_master_end(struct app_master *master, const Pb__CommitRecord *commit, const char *cause)
{
    if (master->ending)
        return;
    master->ending = true;
    struct ending *ending = xcalloc(1, sizeof *ending);
    struct arena *arena = &ending->arena;
    ending->master = master;
    ending->client = rpc_client_new(&master->master);
    ending->commit = commit ? message_clone(arena, &commit->base) : NULL;
    pb__unregister__init(&ending->result);
    ending->result.job = (char *)master->context.job;
    ending->result.epoch = master->context.launch->container->epoch;
    ending->cause = cause ? arena_strdup(arena, cause) : NULL;
    if (master->planned)
        ending->result.report = app_master_report(master, arena);
    if (master->planned && master->job.outcome == JOB_TASKS_DONE)
        ending->winners = job_winners(&master->job, arena, &ending->winner_count);
    loop_offload(master->loop, finish, on_finished, ending);
}
