#include <unistd.h>

#include "base/job_status.h"
#include "base/log.h"
#include "master/shell.h"

static bool is_saved_again(const struct cluster *cluster, const struct action *action)
{
    for (const struct action *later = action + 1;
         later < cluster->actions.items + cluster->actions.count; later++)
        if (later->kind == ACT_SAVE_JOB && later->job == action->job)
            return true;
    return false;
}

static void save_job(struct master *master, const struct cluster_job *job)
{
    const Pb__JobRecord *record = job->record;
    struct err err;
    bool has_ended = job_state_is_final(record->state);
    uint64_t file_bytes = has_ended ? history_close_job(master, record) : 0;
    if (master->store &&
        (has_ended ? store_end_job(master->store, record, file_bytes, &master->history.extent, &err)
                   : store_save_job(master->store, record, &err)) < 0) {
        /* Going on would acknowledge what a restart forgets. */
        log_error("%s; stopping", err.text);
        _exit(1);
    }
    log_info("%s is %s with AppMaster %u%s%s", job->id.text, job_state_name(record->state),
             record->epoch, record->cause ? ": " : "", record->cause ? record->cause : "");
}

void master_act(struct master *master)
{
    struct cluster *cluster = &master->cluster;
    VEC_EACH (action, &cluster->actions)
        if (action->kind == ACT_SAVE_JOB && !is_saved_again(cluster, action))
            save_job(master, action->job);
    VEC_EACH (action, &cluster->actions) {
        switch (action->kind) {
        case ACT_SAVE_JOB:
            break;
        case ACT_JOB_ENDED:
            tally_job(&master->tally, action->job->record);
            staging_remove(&master->staging, action->job->id.text);
            break;
        case ACT_NEW_STATUS:
            rpc_wake(master->server, status_topic(action->job));
            break;
        case ACT_NEW_ALLOCATION:
            rpc_wake(master->server, allocation_topic(action->job));
            break;
        case ACT_NEW_ORDERS:
            rpc_wake(master->server, action->node);
            break;
        case ACT_NODE_JOINED:
            log_info("worker %s joined", action->node_name.text);
            break;
        case ACT_NODE_DRAINS:
            log_info("worker %s is draining", action->node_name.text);
            break;
        case ACT_NODE_DRAINED:
            break;
        case ACT_NODE_LEFT:
            log_info("worker %s has drained and left", action->node_name.text);
            rpc_wake(master->server, departure_topic(cluster));
            break;
        case ACT_NODE_LOST:
            rpc_wake(master->server, departure_topic(cluster));
            master->tally.workers_lost++;
            log_warn("worker %s is lost", action->node_name.text);
            break;
        case ACT_APP_MASTER_LOST:
            master->tally.app_masters_lost++;
            timeline_interrupt(master, trail_find(master, action->job->id.text));
            log_warn("%s has lost its AppMaster on %s", action->job->id.text,
                     action->node_name.text);
            break;
        }
    }
    master->tally.changes += cluster->actions.count;
    cluster->actions.count = 0;
}
