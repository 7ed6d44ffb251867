/* Queues, the users in them, and what each job holds and wants of its share. */
#include <inttypes.h>

#include "master/core/internal.h"

/* A job counts as small until it has held a container for this long. */
#define NEWCOMER_SERVICE_MS 3000
/* And it may go to the head of the line for this long, on top of the grace. */
#define NEWCOMER_WINDOW_MS 2000

void queues_init(struct cluster *cluster, const struct sharing *sharing)
{
    cluster->sharing = sharing;
    cluster->least_wanted.cores = 1;
    cluster->queues = xcalloc(sharing->queues.count, sizeof *cluster->queues);
    for (size_t i = 0; i < sharing->queues.count; i++) {
        struct queue *queue = &cluster->queues[i];
        queue->config = &sharing->queues.items[i];
        queue->share = (struct share){ .weight = queue->config->weight, .order = i };
        share_attach(&queue->share, &cluster->root);
    }
}

static void remove_user(struct user *user)
{
    share_detach(&user->share);
    free(user->name);
    free(user);
}

static void leave_user(struct cluster_job *job)
{
    struct user *user = job_user(job);
    share_detach(&job->share);
    if (!user->share.children.count)
        remove_user(user);
}

void queues_free(struct cluster *cluster)
{
    VEC_EACH (job, &cluster->active)
        leave_user(*job);
    VEC_EACH (queue, &cluster->root.children)
        share_free(*queue);
    share_free(&cluster->root);
    free(cluster->queues);
}

static struct queue *find_queue(const struct cluster *cluster, const char *name)
{
    for (size_t i = 0; i < cluster->sharing->queues.count; i++)
        if (strcmp(cluster->queues[i].config->name, name) == 0)
            return &cluster->queues[i];
    return NULL;
}

static int refuse_queue(const struct cluster *cluster, const char *name, struct err *err)
{
    struct buf names = { 0 };
    VEC_EACH (config, &cluster->sharing->queues)
        buf_printf(&names, "%s%s", names.size ? ", " : "", config->name);
    err_format(err, ERR_INVALID,
               "there is no queue '%.80s'; set mapreduce.job.queuename to one of: %s", name,
               buf_text(&names));
    buf_free(&names);
    return -1;
}

int check_queue_takes(const struct cluster *cluster, const char *name, struct size task,
                      struct err *err)
{
    const struct queue *queue = find_queue(cluster, name);
    if (!queue)
        return refuse_queue(cluster, name, err);
    struct size limit = queue_limit(queue);
    if (size_fits(task, limit))
        return 0;
    bool cores = task.cores > limit.cores;
    return err_set(err, ERR_INVALID,
                   "a task needs %" PRId64 " %s but queue %s may use %" PRId64
                   "; lower %s, or use another queue",
                   cores ? task.cores : task.memory_mb, cores ? "cores" : "MB", name,
                   cores ? limit.cores : limit.memory_mb, cores ? CORES_SETTINGS : MEMORY_SETTINGS);
}

static struct user *find_or_add_user(struct queue *queue, const char *name, uint64_t order)
{
    VEC_EACH (share, &queue->share.children)
        if (strcmp(user_of(*share)->name, name) == 0)
            return user_of(*share);
    struct user *user = xmalloc(sizeof *user);
    *user = (struct user){ .share = { .weight = 1, .order = order }, .name = xstrdup(name) };
    share_attach(&user->share, &queue->share);
    return user;
}

static uint64_t newcomer_deadline(const struct cluster *cluster)
{
    return cluster->clock.now + cluster->sharing->grace_ms + NEWCOMER_WINDOW_MS;
}

void queue_add_job(struct cluster *cluster, struct cluster_job *job)
{
    const Pb__Submission *submission = job->record->submission;
    job->queue = find_queue(cluster, submission->queue);
    if (!job->queue) /* it was there under an earlier master */
        job->queue = find_queue(cluster, DEFAULT_QUEUE);
    job->share =
        (struct share){ .weight = 1, .priority = submission->priority, .order = ++cluster->stamp };
    share_attach(&job->share,
                 &find_or_add_user(job->queue, submission->user, job->share.order)->share);
    job->size = largest_task(job);
    job->has_run = job->record->epoch > 0;
    job->newcomer_until = job->has_run ? 0 : newcomer_deadline(cluster);
    count_app_master(cluster, job, job->record->app_master != NULL);
}

void queue_remove_job(struct cluster *cluster, struct cluster_job *job)
{
    if (job->record->app_master)
        count_app_master(cluster, job, -1);
    leave_user(job);
    if (!job->queue->share.children.count)
        job->queue->share.credit = 0;
}

void count_app_master(struct cluster *cluster, struct cluster_job *job, int change)
{
    job_user(job)->running_jobs += change;
    job->queue->running_jobs += change;
    cluster->running_jobs += change;
    cluster->admission_due = true;
}

int64_t load_of(const struct cluster *cluster, struct size size)
{
    double by_memory =
        cluster->size.memory_mb
            ? (double)size.memory_mb * (double)cluster->size.cores / (double)cluster->size.memory_mb
            : 0;
    return by_memory > (double)size.cores ? (int64_t)(by_memory * LOAD_OF_A_CORE)
                                          : size.cores * LOAD_OF_A_CORE;
}

bool job_is_newcomer(const struct cluster *cluster, const struct cluster_job *job)
{
    return cluster->clock.now < job->newcomer_until &&
           job->share.served_in_all <= (double)job->share.grain * NEWCOMER_SERVICE_MS;
}

bool job_is_newer_newcomer(const struct cluster *cluster, const struct cluster_job *job,
                           const struct cluster_job *than)
{
    return job->share.order > than->share.order && job_is_newcomer(cluster, job);
}

void job_review_want(struct cluster *cluster, struct cluster_job *job)
{
    bool wants = job->granted + job->planned < job->wanted;
    if (wants)
        cluster->least_wanted = size_min(cluster->least_wanted, job->size);
    share_set_want(&job->share, wants && job->can_run, load_of(cluster, job->size));

    bool waits = !job->record->app_master || (job->wanted && !job->granted);
    if (!waits && job_is_newcomer(cluster, job))
        job->newcomer_until = UINT64_MAX;
    else if (job->newcomer_until == UINT64_MAX)
        job->newcomer_until = newcomer_deadline(cluster);
}

static void note_core_time(struct queue *queue, uint64_t now)
{
    queue->core_ms += (uint64_t)queue->held.cores * (now - queue->counted_until);
    queue->counted_until = now;
}

void count_container(struct cluster *cluster, const struct container *container, int change)
{
    struct cluster_job *job = container->job;
    struct size size = size_times(container->size, change);
    note_core_time(job->queue, cluster->clock.now);
    job->queue->held = size_plus(job->queue->held, size);
    container->node->held = size_plus(container->node->held, size);
    job->granted += change;
    share_add_load(&job->share, change * container->load, cluster->clock.now);
    job_review_want(cluster, job);
}

bool queue_has_room(const struct cluster_job *job)
{
    const struct queue *queue = job->queue;
    struct size taken = job->claims.count ? queue->held : size_plus(queue->held, queue->claimed);
    return size_fits(size_plus(taken, job->size), queue_limit(queue));
}

double queue_part(const struct cluster *cluster, const struct queue *queue)
{
    double weights = 0;
    VEC_EACH (share, &cluster->root.children)
        weights += (*share)->children.count ? (*share)->weight : 0;
    return queue->share.children.count ? queue->share.weight / weights : 0;
}

static Pb__QueueStatus *queue_status(const struct cluster *cluster, struct queue queue,
                                     struct arena *arena)
{
    Pb__QueueStatus *status = message_new(arena, &pb__queue_status__descriptor);
    const struct queue_config *config = queue.config;
    status->name = config->name;
    status->weight = config->weight;
    status->has_max_cores = (status->max_cores = config->max_cores) != 0;
    status->has_max_memory_mb = (status->max_memory_mb = config->max_memory_mb) != 0;
    status->has_max_jobs = (status->max_jobs = config->max_jobs) != 0;
    status->used_cores = (uint64_t)queue.held.cores;
    status->used_memory_mb = (uint64_t)queue.held.memory_mb;
    struct size demand = queue.held;
    VEC_EACH (user, &queue.share.children) {
        VEC_EACH (share, &(*user)->children) {
            const struct cluster_job *job = job_of(*share);
            uint32_t lacking = job->record->app_master ? job_lacks(job) : 1;
            demand = size_plus(demand, size_times(job->size, lacking));
            status->waiting_jobs += lacking && !job->granted;
            status->running_jobs += !lacking || job->granted;
        }
    }
    status->demand_cores = (uint64_t)demand.cores;
    status->demand_memory_mb = (uint64_t)demand.memory_mb;
    status->share = queue_part(cluster, &queue);
    note_core_time(&queue, cluster->clock.now);
    status->core_ms = queue.core_ms;
    status->preempted = queue.preempted;
    return status;
}

Pb__QueueList *cluster_queue_list(const struct cluster *cluster, struct arena *arena)
{
    Pb__QueueList *list = message_new(arena, &pb__queue_list__descriptor);
    for (size_t i = 0; i < cluster->sharing->queues.count; i++)
        message_append(arena, list, queues, queue_status(cluster, cluster->queues[i], arena));
    return list;
}
