/* How a worker leaves without costing a job anything. The master says when it may. */
#include "base/clock.h"
#include "base/log.h"
#include "net/rpc.h"
#include "worker/node/node.h"

static bool has_unfinished_job(const struct worker *worker)
{
    VEC_EACH (job, &worker->jobs)
        if (!(*job)->finished)
            return true;
    return false;
}

static void begin(struct worker *worker)
{
    if (!worker->drain.has_begun)
        log_info("draining: running work finishes first; SIGINT or a second SIGTERM stops it now");
    worker->drain.has_begun = true;
    worker->drain.heard_at = now_ms();
}

void drain_on_signal(void *context)
{
    struct worker *worker = context;
    if (worker->drain.was_signalled || !has_unfinished_job(worker)) {
        loop_stop(worker->loop);
        return;
    }
    worker->drain.was_signalled = true;
    begin(worker);
    state_link_push(worker->link);
}

void drain_take_orders(struct worker *worker, const Pb__NodeOrders *orders)
{
    if (orders->state == PB__NODE_STATE__DRAINED) {
        log_info("drained; stopping");
        loop_stop(worker->loop);
    } else if (orders->state == PB__NODE_STATE__DRAINING || worker->drain.has_begun) {
        begin(worker);
    }
}

/* It may only be restarting, and jobs carry on meanwhile. */
void drain_without_master(struct worker *worker)
{
    uint64_t patience_ms = worker->containers.count ? RPC_PATIENCE_MS : RPC_TIMEOUT_MS;
    if (worker->drain.has_begun && now_ms() - worker->drain.heard_at > patience_ms) {
        log_warn("the master has not come back; stopping");
        loop_stop(worker->loop);
    }
}
