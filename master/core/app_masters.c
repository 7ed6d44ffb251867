/* The master's side of a job's AppMaster. Each launch has a new epoch, and only the latest counts.
 */
#include <stdio.h>

#include "master/core/internal.h"
#include "net/rpc.h"

#define MOST_RUNNING_CRASHES 4
#define MOST_RUNNING_EPOCHS 20
#define MOST_CRASHES 10 /* the later AppMasters only publish or clean up */
/* Longer than a worker's, so that an AppMaster is not blamed for its worker's silence. */
#define APP_MASTER_TIMEOUT_MS (RPC_TIMEOUT_MS + RPC_HOLD_MS + 250)
#define CLEAN_UP_MINUTES 10

int cluster_check_app_master(const struct cluster_job *job, uint32_t epoch, struct err *err)
{
    if (job->record->app_master && job->record->epoch == epoch)
        return 0;
    return err_set(err, ERR_STALE, "AppMaster %u of %s has been replaced", epoch, job->id.text);
}

void app_master_launch(struct cluster *cluster, struct cluster_job *job, struct node *node)
{
    Pb__JobRecord *record = job->record;
    record->epoch++;
    job->app_master = container_grant(cluster, job, node, true);
    job->heard_at = cluster->clock.now;
    job->has_wanted = job->evicted = false;
    count_app_master(cluster, job, 1);
    pb__app_master_place__init(&job->place);
    job->place.node = node->info->id;
    job->place.container = job->app_master->id;
    record->app_master = &job->place;
    cluster_job_move(cluster, job,
                     record->state == PB__JOB_STATE__QUEUED ? PB__JOB_STATE__RUNNING
                                                            : record->state);
}

static bool is_published(const Pb__JobRecord *record)
{
    return record->commit && record->commit->published;
}

static Pb__JobState final_state(const Pb__JobRecord *record)
{
    return is_published(record)                      ? PB__JOB_STATE__SUCCEEDED
           : record->state == PB__JOB_STATE__KILLING ? PB__JOB_STATE__KILLED
                                                     : PB__JOB_STATE__FAILED;
}

static struct buf begin_cause(const Pb__JobRecord *record)
{
    struct buf cause = { 0 };
    if (record->state == PB__JOB_STATE__COMMITTING)
        buf_printf(&cause, "it is not known whether %s was published (if it exists, it is whole): ",
                   record->submission->output);
    return cause;
}

static void blame_app_masters(struct cluster_job *job, const Pb__Node *node,
                              const Pb__ContainerExit *exit)
{
    const Pb__JobRecord *record = job->record;
    struct buf cause = begin_cause(record);
    buf_printf(&cause, "its AppMaster failed %u times, last on %s: %s", record->epoch,
               node ? node->name : "a worker that did not return",
               exit ? exit->cause : "the worker was lost");
    if (exit && exit->log_tail.len)
        buf_printf(&cause, "\n%.*s", (int)exit->log_tail.len, exit->log_tail.data);
    cluster_job_set_cause(job, buf_text(&cause));
    buf_free(&cause);
}

static void forget_app_master(struct cluster *cluster, struct cluster_job *job)
{
    job->app_master = NULL;
    job->record->app_master = NULL;
    count_app_master(cluster, job, -1);
    job->sequence = job->applied_version = job->spared.count = 0;
    forget_exits(job, UINT64_MAX);
    containers_release_tasks(cluster, job);
}

static uint32_t epochs_of_step(const Pb__JobRecord *record)
{
    return record->epoch - (record->step ? record->step->input_epoch : 0) - record->evictions;
}

void app_master_lost(struct cluster *cluster, struct cluster_job *job, const Pb__Node *node,
                     const Pb__ContainerExit *exit)
{
    Pb__JobRecord *record = job->record;
    forget_app_master(cluster, job);
    struct action action = { .kind = ACT_APP_MASTER_LOST, .job = job };
    (void)snprintf(action.node_name.text, sizeof action.node_name.text, "%s",
                   node ? node->name : "a worker that did not return");
    vec_push(&cluster->actions, action);
    if (node && exit) {
        record->has_app_master_crashes = true;
        record->app_master_crashes++;
        vec_push(&job->crashes, (struct crash){ node->id, !job->has_wanted });
    }

    Pb__JobState state = record->state;
    if (state == PB__JOB_STATE__RUNNING && (record->app_master_crashes >= MOST_RUNNING_CRASHES ||
                                            epochs_of_step(record) >= MOST_RUNNING_EPOCHS))
        state = PB__JOB_STATE__FAILING;
    else if (record->app_master_crashes >= MOST_CRASHES)
        state = final_state(record);
    if (state != record->state && !is_published(record))
        blame_app_masters(job, node, exit);
    cluster_job_move(cluster, job, state); /* stored, so that no master adopts this epoch again */
}

void app_master_evict(struct cluster *cluster, struct cluster_job *job)
{
    container_release(cluster, job->app_master);
    forget_app_master(cluster, job);
    job->evicted = true;
    job->newcomer_until = 0;
    job->record->has_evictions = true;
    job->record->evictions++;
    cluster_job_move(cluster, job, job->record->state);
}

bool app_master_has_successor(const struct cluster *cluster, const struct cluster_job *job)
{
    return job->record->app_master_crashes + 1 < MOST_RUNNING_CRASHES &&
           has_other_worker(cluster, job, job->app_master ? job->app_master->node : NULL);
}

/* Its storage may hang, and its user can keep calling in its name. */
static bool is_slow_to_end(const struct cluster *cluster, const struct cluster_job *job)
{
    Pb__JobState state = job->record->state;
    return (state == PB__JOB_STATE__KILLING || state == PB__JOB_STATE__FAILING ||
            job->is_dismissed) &&
           cluster->clock.now - job->moved_at > (uint64_t)CLEAN_UP_MINUTES * 60 * 1000;
}

static void end_unasked(struct cluster *cluster, struct cluster_job *job)
{
    struct buf cause = begin_cause(job->record);
    buf_printf(&cause, "its AppMaster did not end within %d minutes", CLEAN_UP_MINUTES);
    if (!is_published(job->record))
        cluster_job_set_cause(job, buf_text(&cause));
    buf_free(&cause);
    cluster_job_move(cluster, job, final_state(job->record));
}

void expire_app_masters(struct cluster *cluster)
{
    Pb__ContainerExit silence = PB__CONTAINER_EXIT__INIT;
    silence.cause = "it stopped calling the master, although its worker did not";
    bool any = false;
    for (size_t i = cluster->active.count; i-- > 0;) {
        struct cluster_job *job = cluster->active.items[i];
        if (job->app_master && is_slow_to_end(cluster, job)) {
            end_unasked(cluster, job);
            any = true;
        } else if (job->app_master && cluster->clock.now - job->heard_at > APP_MASTER_TIMEOUT_MS) {
            container_release(cluster, job->app_master);
            app_master_lost(cluster, job, job->app_master->node->info, &silence);
            any = true;
        }
    }
    if (any)
        schedule(cluster);
}

void set_report(struct cluster *cluster, struct cluster_job *job, const Pb__JobReport *report)
{
    if (!report)
        return;
    struct arena arena = { 0 };
    job->record->report = reports_combine(job->record->earlier_steps, report, &arena);
    arena_free(&job->report_arena);
    job->report_arena = arena;
    announce_status(cluster, job);
}

/* The next step gets an AppMaster of its own, so nothing of this one's can reach into it. */
static void start_next_step(struct cluster *cluster, struct cluster_job *job,
                            const Pb__StepPosition *next)
{
    Pb__JobRecord *record = job->record;
    arena_free(&job->step_arena);
    record->earlier_steps = message_clone(&job->step_arena, &record->report->base);
    record->step = message_clone(&job->step_arena, &next->base);
    record->step->input_epoch = record->epoch;
    record->app_master_crashes = record->evictions = 0;
    if (job->app_master)
        container_release(cluster, job->app_master);
    forget_app_master(cluster, job);
    cluster_job_move(cluster, job, PB__JOB_STATE__RUNNING);
    schedule(cluster);
}

int cluster_commit(struct cluster *cluster, struct cluster_job *job, const Pb__Commit *request,
                   uint64_t now, struct err *err)
{
    awake_clock_advance(&cluster->clock, now);
    Pb__JobRecord *record = job->record;
    if (cluster_check_app_master(job, request->commit->epoch, err) < 0)
        return -1;
    if (record->state == PB__JOB_STATE__COMMITTING && record->commit->epoch == record->epoch)
        return 0;
    if (record->state != PB__JOB_STATE__RUNNING)
        return err_set(err, ERR_STALE, "%s is %s", job->id.text, job_state_name(record->state));
    set_report(cluster, job, request->report);
    if (request->next) {
        if (reports_check_sum(record->report, err) < 0)
            return -1;
        start_next_step(cluster, job, request->next);
        return 0;
    }
    record->commit = message_clone(&job->record_arena, &request->commit->base);
    cluster_job_move(cluster, job, PB__JOB_STATE__COMMITTING);
    return 0;
}

int cluster_published(struct cluster *cluster, struct cluster_job *job,
                      const Pb__Published *request, uint64_t now, struct err *err)
{
    awake_clock_advance(&cluster->clock, now);
    Pb__JobRecord *record = job->record;
    if (cluster_check_app_master(job, request->epoch, err) < 0)
        return -1;
    if (record->state != PB__JOB_STATE__COMMITTING)
        return err_set(err, ERR_INVALID, "%s has no commit record", job->id.text);
    record->commit->has_published = record->commit->published = true;
    vec_push(&cluster->actions, (struct action){ .kind = ACT_SAVE_JOB, .job = job });
    return 0;
}

int cluster_abort(struct cluster *cluster, struct cluster_job *job, const Pb__Abort *request,
                  uint64_t now, struct err *err)
{
    awake_clock_advance(&cluster->clock, now);
    if (cluster_check_app_master(job, request->epoch, err) < 0)
        return -1;
    if (is_published(job->record))
        return err_set(err, ERR_INVALID, "%s has published its output", job->id.text);
    cluster_job_set_cause(job, request->cause);
    Pb__JobState state = job->record->state;
    if (state == PB__JOB_STATE__RUNNING || state == PB__JOB_STATE__COMMITTING)
        cluster_job_move(cluster, job, PB__JOB_STATE__FAILING);
    return 0;
}

int cluster_unregister(struct cluster *cluster, struct cluster_job *job,
                       const Pb__Unregister *request, uint64_t now, struct err *err)
{
    awake_clock_advance(&cluster->clock, now);
    Pb__JobState state = job->record->state;
    if (job_state_is_final(state) && job->record->epoch == request->epoch)
        return 0;
    if (cluster_check_app_master(job, request->epoch, err) < 0)
        return -1;
    if (state != PB__JOB_STATE__KILLING && state != PB__JOB_STATE__FAILING &&
        !is_published(job->record))
        return err_set(err, ERR_INVALID, "%s has neither published nor aborted", job->id.text);
    set_report(cluster, job, request->report);
    cluster_job_move(cluster, job, final_state(job->record));
    schedule(cluster);
    return 0;
}
