/* What the files of the master's core share. */
#pragma once

#include "base/job_status.h"
#include "master/core/cluster.h"

#define LOAD_OF_A_CORE 1000
#define MEMORY_SETTINGS "mapreduce.map.memory.mb and mapreduce.reduce.memory.mb"
#define CORES_SETTINGS "mapreduce.map.cpu.vcores and mapreduce.reduce.cpu.vcores"

static inline struct size node_size(const struct node *node)
{
    return (struct size){ node->info->slots, node->info->memory_mb };
}

static inline struct size largest_task(const struct cluster_job *job)
{
    const Pb__Submission *submission = job->record->submission;
    return (struct size){ submission->task_cores, submission->task_memory_mb };
}

static inline struct size queue_limit(const struct queue *queue)
{
    const struct queue_config *config = queue->config;
    return (struct size){ config->max_cores ? config->max_cores : INT64_MAX,
                          config->max_memory_mb ? (int64_t)config->max_memory_mb : INT64_MAX };
}

static inline struct queue *queue_of(struct share *share)
{
    return CONTAINER_OF(share, struct queue, share);
}

static inline struct user *user_of(struct share *share)
{
    return CONTAINER_OF(share, struct user, share);
}

static inline struct cluster_job *job_of(struct share *share)
{
    return CONTAINER_OF(share, struct cluster_job, share);
}

static inline struct user *job_user(const struct cluster_job *job)
{
    return user_of(job->share.parent);
}

static inline uint32_t job_lacks(const struct cluster_job *job)
{
    return job->wanted > job->granted ? job->wanted - job->granted : 0;
}

/* Whether it counts in its job's share. */
static inline bool container_is_held(const struct container *container)
{
    return !container->is_app_master && !container->released;
}

/* cluster.c: each makes a new version and tells whoever is waiting for one. */
void announce_orders(struct cluster *cluster, struct node *node);
void announce_allocation(struct cluster *cluster, struct cluster_job *job);
void announce_status(struct cluster *cluster, struct cluster_job *job);

/* containers.c */
struct container *container_add(struct cluster *cluster, struct cluster_job *job, struct node *node,
                                const Pb__Container *description, bool is_wanted);
struct container *container_find(const struct cluster_job *job, uint64_t id); /* or NULL */
struct container *container_grant(struct cluster *cluster, struct cluster_job *job,
                                  struct node *node, bool is_app_master);
void container_release(struct cluster *cluster, struct container *container);
void containers_release_tasks(struct cluster *cluster, struct cluster_job *job);
/* Its processes are gone. `exit` is NULL if its worker was lost instead. Frees the container. */
void container_end(struct cluster *cluster, struct container *container,
                   const Pb__ContainerExit *exit);

/* nodes.c */
/* Each worker of that name or host in turn, then NULL. `*at` starts as SIZE_MAX. */
struct node *next_node_called(const struct cluster *cluster, const char *name, size_t *at);
void announce_membership(struct cluster *cluster, enum action_kind kind, const struct node *node);
/* Has the workers remove the files of a job that has ended. */
void nodes_finish_job(struct cluster *cluster, const struct cluster_job *job);
const Pb__ContainerExit *exit_in(const Pb__Heartbeat *heartbeat, uint64_t container); /* or NULL */
void expire_nodes(struct cluster *cluster);
void node_free(struct node *node);

/* jobs.c */
void cluster_job_move(struct cluster *cluster, struct cluster_job *job, Pb__JobState state);
/* Keeps the first cause. */
void cluster_job_set_cause(struct cluster_job *job, const char *cause);
void cluster_job_free(struct cluster_job *job);

/* app_masters.c */
void app_master_launch(struct cluster *cluster, struct cluster_job *job, struct node *node);
/* `exit` is NULL if its worker was lost, and `node` too if this master never knew that worker. */
void app_master_lost(struct cluster *cluster, struct cluster_job *job, const Pb__Node *node,
                     const Pb__ContainerExit *exit);
/* For an idle one. The job goes back in line, and is not blamed. */
void app_master_evict(struct cluster *cluster, struct cluster_job *job);
bool app_master_has_successor(const struct cluster *cluster, const struct cluster_job *job);
void expire_app_masters(struct cluster *cluster);
void set_report(struct cluster *cluster, struct cluster_job *job, const Pb__JobReport *report);

/* allocations.c */
void forget_exits(struct cluster_job *job, uint64_t seen_version);

/* adoption.c */
/* For a worker that has just joined. Those that are not wanted keep their slots until they end. */
void adopt_containers(struct cluster *cluster, struct node *node, const Pb__Heartbeat *heartbeat);
void end_recovery_when_due(struct cluster *cluster);

/* reports.c: the report of a job so far, all in `arena`. `earlier` may be NULL. */
Pb__JobReport *reports_combine(const Pb__JobReport *earlier, const Pb__JobReport *latest,
                               struct arena *arena);
/* Fails if no more steps may be added to `sum`. */
int reports_check_sum(const Pb__JobReport *sum, struct err *err);

/* status.c and waiting.c */
Pb__NodeStatus *node_status(const struct cluster *cluster, const struct node *node,
                            struct arena *arena);
char *waiting_for(const struct cluster *cluster, const struct cluster_job *job,
                  struct arena *arena); /* or NULL */

/* scheduler.c */
/* Gives out what is free. Ends every event. */
void schedule(struct cluster *cluster);
/* The same, after a job has asked for something: a newcomer need not wait for a tick. */
void schedule_for(struct cluster *cluster, const struct cluster_job *job);
/* The same, but first sees to what should change hands. */
void review_shares(struct cluster *cluster);
void set_aside(struct cluster *cluster, struct share *share);
void bring_back(struct cluster *cluster);

/* queues.c. `change` is 1 or -1. */
void queues_init(struct cluster *cluster, const struct sharing *sharing);
void queues_free(struct cluster *cluster);
int check_queue_takes(const struct cluster *cluster, const char *name, struct size task,
                      struct err *err);
void queue_add_job(struct cluster *cluster, struct cluster_job *job);
void queue_remove_job(struct cluster *cluster, struct cluster_job *job);
void count_app_master(struct cluster *cluster, struct cluster_job *job, int change);
void count_container(struct cluster *cluster, const struct container *container, int change);
/* Call after a change in what the job wants or has. */
void job_review_want(struct cluster *cluster, struct cluster_job *job);
/* Its dominant resource: cores, or memory at the cluster's ratio of the two. */
int64_t load_of(const struct cluster *cluster, struct size size);
/* It has hardly run, and has not waited long. It may be small, so it gets a container at once. */
bool job_is_newcomer(const struct cluster *cluster, const struct cluster_job *job);
/* A newcomer is not put out for a job that came before it. */
bool job_is_newer_newcomer(const struct cluster *cluster, const struct cluster_job *job,
                           const struct cluster_job *than);
bool queue_has_room(const struct cluster_job *job); /* for its next container */
double queue_part(const struct cluster *cluster, const struct queue *queue); /* 0 to 1 */

/* fitness.c */
void count_node(struct cluster *cluster, const struct node *node, int change);
uint32_t count_fit_nodes(const struct cluster *cluster, const struct cluster_job *job,
                         struct size size, Pb__NodeState state);
bool job_needs_own_user(const struct cluster_job *job);
/* It has begun, and no active worker could run it. */
bool job_has_only_draining(const struct cluster *cluster, const struct cluster_job *job);
bool job_could_run(const struct cluster *cluster, const struct cluster_job *job, struct size size);
/* For its AppMaster, and for its next container. */
bool node_takes_job(const struct cluster *cluster, const struct cluster_job *job,
                    const struct node *node);
bool job_may_use(const struct cluster *cluster, const struct cluster_job *job,
                 const struct node *node);
/* Fails if there are workers and none is that large. */
int check_task_fits(const struct cluster *cluster, struct size task, struct err *err);

/* room.c */
void room_add(struct room_index *index, struct node *node);
void room_update(struct room_index *index, const struct node *node);
void room_remove(struct room_index *index, const struct node *node);
void room_free(struct room_index *index);
/* False only if no worker has that much free. */
bool room_may_hold(const struct cluster *cluster, struct size size);
/* For the job's next container: a worker that it prefers, else the least busy, which spreads its
 * disk and network load. NULL if none has room. Uses up a preference. */
struct node *room_find(const struct cluster *cluster, const struct cluster_job *job);

/* admission.c */
void admit_jobs(struct cluster *cluster);
void admit_newcomer(struct cluster *cluster); /* the newest that has no AppMaster */
bool queue_takes_more_jobs(const struct queue *queue);
/* It is waiting for a container and has none, so ending it loses nothing. */
bool app_master_is_idle(const struct cluster *cluster, const struct cluster_job *job);
/* Whether the job's AppMaster might do better on another. */
bool has_other_worker(const struct cluster *cluster, const struct cluster_job *job,
                      const struct node *than);

/* claims.c and preemption.c */
/* A swap takes the place of a container of the same queue, and must not add to that queue. */
void claim_make(struct cluster *cluster, struct cluster_job *job, struct node *node, bool is_swap);
void claim_drop(struct cluster *cluster, struct cluster_job *job, struct node *node);
bool claim_is_wanted(const struct cluster *cluster, const struct cluster_job *job,
                     const struct node *node);
void claims_serve(struct cluster *cluster, struct node *node);
void preempt(struct cluster *cluster);

/* draining.c */
void node_drain(struct cluster *cluster, struct node *node);
void release_drained_nodes(struct cluster *cluster);
void move_idle_app_masters(struct cluster *cluster);
void list_awaited_jobs(const struct cluster *cluster, const struct node *node,
                       Pb__NodeStatus *status, struct arena *arena);
