/* A job's life on the master:
 *
 *   QUEUED -> RUNNING -> COMMITTING -> SUCCEEDED
 *   QUEUED or RUNNING     -> KILLING -> KILLED
 *   RUNNING or COMMITTING -> FAILING -> FAILED
 *
 * In KILLING and FAILING an AppMaster is removing what the job wrote. */
#include <search.h>
#include <stdio.h>

#include "master/core/internal.h"

#define MOST_CAUSE_BYTES (8 * KIB) /* lists of jobs carry it */

/* A job starts with the text of its id, so the tree can compare either. */
static int compare_ids(const void *a, const void *b)
{
    return strcmp(a, b);
}

struct cluster_job *cluster_find_job(const struct cluster *cluster, const char *id)
{
    struct cluster_job *const *found = tfind(id, &cluster->jobs_by_id, compare_ids);
    return found ? *found : NULL;
}

static struct cluster_job *add_job(struct cluster *cluster, const Pb__JobRecord *record)
{
    struct cluster_job *job = xcalloc(1, sizeof *job);
    job->record = message_clone(&job->record_arena, &record->base);
    job->status_version = job->allocation_version = ++cluster->stamp;
    job->moved_at = cluster->clock.now;
    (void)snprintf(job->id.text, sizeof job->id.text, "%s", record->submission->job);
    if (!tsearch(job, &cluster->jobs_by_id, compare_ids))
        abort();
    vec_push(&cluster->jobs, job);
    if (!job_state_is_final(record->state)) {
        vec_push(&cluster->active, job);
        queue_add_job(cluster, job);
    }
    return job;
}

void cluster_job_free(struct cluster_job *job)
{
    arena_free(&job->record_arena);
    arena_free(&job->report_arena);
    arena_free(&job->step_arena);
    arena_free(&job->exit_arena);
    vec_free(&job->containers);
    vec_free(&job->exits);
    vec_free(&job->crashes);
    vec_free(&job->avoided);
    vec_free(&job->spared);
    vec_free(&job->preferences);
    vec_free(&job->claims);
    free(job->address);
    free(job);
}

void cluster_forget_ended_jobs(struct cluster *cluster)
{
    size_t kept = 0;
    VEC_EACH (each, &cluster->jobs) {
        struct cluster_job *job = *each;
        if (!job_state_is_final(job->record->state) || job->containers.count) {
            cluster->jobs.items[kept++] = job;
            continue;
        }
        (void)tdelete(job, &cluster->jobs_by_id, compare_ids);
        cluster_job_free(job);
    }
    cluster->jobs.count = kept;
}

void cluster_restore_job(struct cluster *cluster, const Pb__JobRecord *record)
{
    struct cluster_job *job = add_job(cluster, record);
    job->recovering = record->epoch && !job_state_is_final(record->state);
    cluster->recovering |= job->recovering;
}

int cluster_name_job(struct cluster *cluster, const Pb__NewJob *request, struct id_text *id,
                     struct err *err)
{
    struct size task = { request->task_cores, request->task_memory_mb };
    if (check_queue_takes(cluster, request->queue, task, err) < 0 ||
        check_task_fits(cluster, task, err) < 0)
        return -1;
    *id = job_id_make(cluster->started_ms, ++cluster->jobs_named);
    return 0;
}

static uint64_t wall_clock(const struct cluster *cluster)
{
    return cluster->started_ms + (cluster->clock.real - cluster->started_at);
}

void cluster_submit(struct cluster *cluster, const Pb__Submission *submission, uint64_t now)
{
    awake_clock_advance(&cluster->clock, now);
    if (cluster_find_job(cluster, submission->job))
        return;
    Pb__JobRecord record = PB__JOB_RECORD__INIT;
    record.submission = (Pb__Submission *)submission;
    record.submitted_ms = wall_clock(cluster);
    struct cluster_job *job = add_job(cluster, &record);
    cluster_job_move(cluster, job, PB__JOB_STATE__QUEUED);
    schedule_for(cluster, job);
}

static void end_job(struct cluster *cluster, struct cluster_job *job)
{
    job->record->ended_ms = wall_clock(cluster);
    queue_remove_job(cluster, job);
    job->app_master = NULL;
    job->record->app_master = NULL;
    VEC_EACH (container, &job->containers)
        container_release(cluster, *container);
    nodes_finish_job(cluster, job);
    vec_remove_item(&cluster->active, job);
    vec_push(&cluster->actions, (struct action){ .kind = ACT_JOB_ENDED, .job = job });
}

void cluster_job_move(struct cluster *cluster, struct cluster_job *job, Pb__JobState state)
{
    job->record->state = state;
    job->moved_at = cluster->clock.now;
    cluster->admission_due = cluster->draining_due = true;
    vec_push(&cluster->actions, (struct action){ .kind = ACT_SAVE_JOB, .job = job });
    if (state != PB__JOB_STATE__RUNNING)
        containers_release_tasks(cluster, job);
    if (job_state_is_final(state))
        end_job(cluster, job);
    announce_allocation(cluster, job);
    announce_status(cluster, job);
}

void cluster_job_set_cause(struct cluster_job *job, const char *cause)
{
    if (!job->record->cause && cause)
        job->record->cause = arena_printf(&job->record_arena, "%.*s", (int)MOST_CAUSE_BYTES, cause);
}

int cluster_kill(struct cluster *cluster, struct cluster_job *job, const char *cause, uint64_t now,
                 struct err *err)
{
    awake_clock_advance(&cluster->clock, now);
    Pb__JobState state = job->record->state;
    if (state == PB__JOB_STATE__COMMITTING)
        return err_set(err, ERR_STALE, "%s is already publishing its output", job->id.text);
    if (state == PB__JOB_STATE__SUCCEEDED || state == PB__JOB_STATE__FAILED)
        return err_set(err, ERR_STALE, "%s has already ended as %s", job->id.text,
                       job_state_name(state));
    if (state == PB__JOB_STATE__QUEUED || state == PB__JOB_STATE__RUNNING) {
        cluster_job_set_cause(job, cause);
        cluster_job_move(cluster, job, PB__JOB_STATE__KILLING);
        schedule(cluster);
    }
    return 0;
}

void cluster_dismiss(struct cluster *cluster, struct cluster_job *job, const char *cause,
                     uint64_t now)
{
    struct err past_killing;
    if (cluster_kill(cluster, job, cause, now, &past_killing) < 0 && !job->is_dismissed)
        job->moved_at = cluster->clock.now;
    job->is_dismissed = true;
}
