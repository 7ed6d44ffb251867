/* Brings a worker's containers and job directories into line with its orders. */
#include <signal.h>

#include "base/file.h"
#include "base/log.h"
#include "worker/node/job_dirs.h"
#include "worker/node/node.h"

static void fetch_files(void *context)
{
    struct local_job *job = context;
    if (job_fetch_files(job, &job->err) == 0)
        job->err.kind = ERR_NONE; /* it may hold an error that passed */
}

static void on_files_fetched(void *context)
{
    struct local_job *job = context;
    job->state = err_is_set(&job->err) ? JOB_UNUSABLE : JOB_READY;
    worker_reconcile(job->worker);
}

static void remove_files(void *context)
{
    const struct local_job *job = context;
    struct err err;
    for (size_t i = 0; i < job->worker->disks.count; i++)
        if ((job->account && job_dir_remove_own(job->places[i], &err) < 0) ||
            dir_remove(job->places[i], &err) < 0)
            log_warn("%s", err.text);
}

static void on_files_removed(void *context)
{
    struct local_job *job = context;
    struct worker *worker = job->worker;
    if (!job->finished) { /* they were unusable, and a new container wants them */
        job->state = JOB_FETCHING;
        loop_offload(worker->loop, fetch_files, on_files_fetched, job);
        return;
    }
    vec_remove_item(&worker->jobs, job);
    shuffle_server_remove_job(job);
    arena_free(&job->arena);
    free(job);
    state_link_push(worker->link);
}

static void start_removing(struct local_job *job)
{
    job->state = JOB_REMOVING;
    loop_offload(job->worker->loop, remove_files, on_files_removed, job);
}

static struct local_job *find_job(const struct worker *worker, const char *id)
{
    VEC_EACH (job, &worker->jobs)
        if (strcmp((*job)->submission->job, id) == 0)
            return *job;
    return NULL;
}

static void add_job(struct worker *worker, const Pb__Submission *submission, const char *token)
{
    struct local_job *job = xcalloc(1, sizeof *job);
    job->worker = worker;
    job->submission = message_clone(&job->arena, &submission->base);
    job->token = arena_strdup(&job->arena, token);
    job->account = job_account_choose(job);
    job->places = disks_job_dirs(&worker->disks, submission->job, &job->arena);
    job->dirs = arena_array(&job->arena, char *, worker->disks.count);
    for (size_t i = 0; i < worker->disks.count; i++)
        job->dirs[i] = job->account ? arena_printf(&job->arena, "%s/" JOB_OWN_DIR, job->places[i])
                                    : job->places[i];
    shuffle_server_add_job(job);
    vec_push(&worker->jobs, job);
    loop_offload(worker->loop, fetch_files, on_files_fetched, job);
}

static struct local_container *find_or_add_container(struct worker *worker,
                                                     const Pb__Container *order)
{
    VEC_EACH (container, &worker->containers)
        if ((*container)->order->id == order->id)
            return *container;
    struct local_container *container = xcalloc(1, sizeof *container);
    container->order = message_clone(&container->arena, &order->base);
    container->job = find_job(worker, order->job);
    if (!container->job || container->job->finished)
        container_fail(container, "the worker does not have the job's files");
    else if (container->job->state == JOB_UNUSABLE)
        start_removing(container->job);
    vec_push(&worker->containers, container);
    return container;
}

void worker_take_orders(struct worker *worker, const Pb__NodeOrders *orders)
{
    if (orders->version <= worker->seen_version)
        return;
    worker->seen_version = orders->version;
    for (size_t i = 0; i < orders->n_jobs && i < orders->n_job_tokens; i++)
        if (job_id_is_valid(orders->jobs[i]->job) && !find_job(worker, orders->jobs[i]->job))
            add_job(worker, orders->jobs[i], orders->job_tokens[i]);
    for (size_t i = 0; i < orders->n_finished_jobs; i++) {
        struct local_job *job = find_job(worker, orders->finished_jobs[i]);
        if (job)
            job->finished = true;
    }
    VEC_EACH (container, &worker->containers)
        (*container)->ordered = false;
    for (size_t i = 0; i < orders->n_containers; i++)
        find_or_add_container(worker, orders->containers[i])->ordered = true;
    worker_reconcile(worker);
}

/* Returns false once the container can be forgotten. */
static bool reconcile_container(struct worker *worker, struct local_container *container)
{
    if (!container->ordered) {
        if (container->pid)
            (void)kill(container->pid, SIGKILL); /* not yet reaped, so the pid is still its own */
        return container->pid != 0;
    }
    if (container->pid || container->exit)
        return true;
    if (container->job->state == JOB_READY)
        container_start(worker, container);
    else if (container->job->state == JOB_UNUSABLE)
        container_fail(container, container->job->err.text);
    if (container->exit)
        state_link_push(worker->link);
    return true;
}

static bool has_containers(const struct worker *worker, const struct local_job *job)
{
    VEC_EACH (container, &worker->containers)
        if ((*container)->job == job)
            return true;
    return false;
}

void worker_reconcile(struct worker *worker)
{
    size_t kept = 0;
    VEC_EACH (container, &worker->containers) {
        if (reconcile_container(worker, *container)) {
            worker->containers.items[kept++] = *container;
        } else {
            arena_free(&(*container)->arena);
            free(*container);
        }
    }
    worker->containers.count = kept;
    VEC_EACH (each, &worker->jobs) {
        struct local_job *job = *each;
        bool idle = job->state == JOB_READY || job->state == JOB_UNUSABLE;
        if (job->finished && idle && !has_containers(worker, job))
            start_removing(job);
    }
}
