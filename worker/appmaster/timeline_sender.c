/* Tells the master of attempts. A short job's all go with the call that ends it. */
#include "base/clock.h"
#include "monitor/trace.h"
#include "worker/appmaster/shell.h"

#define ENDED_PERIOD_MS 100
#define RUNNING_PERIOD_MS 400

static void finish_describing(const struct app_master *master, Pb__Attempt *attempt,
                              struct arena *arena)
{
    const struct mask *mask = &master->mask;
    attempt->step = master->context.launch->container->step;
    if (attempt->id->kind == PB__TASK_KIND__MAP)
        attempt->input = describe_split(master->plan.splits[attempt->id->task], arena);
    mask_text(mask, attempt->cause);
    mask_bytes(mask, attempt->log_tail.data, attempt->log_tail.len);
    mask_bytes(mask, attempt->heavy_key.data, attempt->heavy_key.len);
    if (attempt->trace) {
        ProtobufCBinaryData *status = &attempt->trace->status;
        mask_bytes(mask, status->data, status->len);
        status->len = min_u64(status->len, TRACE_STATUS_BYTES);
    }
}

Pb__SaveAttempts *app_master_attempts(const struct app_master *master, size_t from,
                                      struct arena *arena)
{
    Pb__SaveAttempts *request = message_new(arena, &pb__save_attempts__descriptor);
    request->job = (char *)master->job.id;
    Pb__Attempts *news = request->attempts = job_attempts(&master->job, from, arena);
    for (size_t i = 0; i < news->n_ended; i++)
        finish_describing(master, news->ended[i], arena);
    for (size_t i = 0; i < news->n_running; i++)
        finish_describing(master, news->running[i], arena);
    return request;
}

enum err_kind attempts_send(struct rpc_client *master, Pb__SaveAttempts *request)
{
    struct err err;
    request->attempts->sent_ms = now_ms();
    return rpc_send(master, &request->base, &err) < 0 ? err.kind : ERR_NONE;
}

static void send_batch(void *context)
{
    struct timeline_sender *sender = &((struct app_master *)context)->timeline;
    sender->failure = attempts_send(sender->client, sender->request);
}

static void on_sent(void *context)
{
    struct app_master *master = context;
    struct timeline_sender *sender = &master->timeline;
    if (!sender->failure)
        job_forget_attempts(&master->job, sender->request->attempts->n_ended);
    sender->request = NULL;
    arena_free(&sender->arena);
    if (!sender->failure && master->job.ended.count >= ATTEMPTS_IN_A_BATCH) {
        sender->sent_at = 0;
        app_master_send_attempts(master);
    }
}

void app_master_send_attempts(struct app_master *master)
{
    struct timeline_sender *sender = &master->timeline;
    const struct job *job = &master->job;
    bool is_urgent = job->ended.count && !sender->failure;
    if (sender->request || job->ending || (!job->ended.count && !job->slots.count) ||
        now_ms() - sender->sent_at < (is_urgent ? ENDED_PERIOD_MS : RUNNING_PERIOD_MS))
        return;
    if (!sender->client)
        sender->client = rpc_client_new(&master->master);
    sender->sent_at = now_ms();
    sender->request = app_master_attempts(master, 0, &sender->arena);
    loop_offload(master->loop, send_batch, on_sent, master);
}
