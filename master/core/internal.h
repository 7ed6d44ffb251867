/* What the files of the master's core share. */
#pragma once

#include "base/job_status.h"
#include "master/core/cluster.h"

/* cluster.c: each makes a new version and tells whoever is waiting for one. */
void announce_orders(struct cluster *cluster, struct node *node);
void announce_allocation(struct cluster *cluster, struct cluster_job *job);
void announce_status(struct cluster *cluster, struct cluster_job *job);

/* containers.c */
struct container *container_add(struct cluster *cluster, struct cluster_job *job, struct node *node,
                                const Pb__Container *description);
struct container *container_grant(struct cluster *cluster, struct cluster_job *job,
                                  struct node *node, bool is_app_master);
void container_release(struct cluster *cluster, struct container *container);
void containers_release_tasks(struct cluster *cluster, struct cluster_job *job);
/* Its processes are gone. `exit` is NULL if its worker was lost instead. Frees the container. */
void container_end(struct cluster *cluster, struct container *container,
                   const Pb__ContainerExit *exit);

/* nodes.c */
bool node_holds_files(const struct node *node, const struct cluster_job *job);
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
void expire_app_masters(struct cluster *cluster);

/* adoption.c */
/* For a worker that has just joined. Those that are not wanted keep their slots until they end. */
void adopt_containers(struct cluster *cluster, struct node *node, const Pb__Heartbeat *heartbeat);
void end_recovery_when_due(struct cluster *cluster);

/* reports.c: the report of a job so far, all in `arena`. `earlier` may be NULL. */
Pb__JobReport *reports_combine(const Pb__JobReport *earlier, const Pb__JobReport *latest,
                               struct arena *arena);

/* scheduler.c */
void schedule(struct cluster *cluster);
/* Whether the job's AppMaster might do better on another. */
bool has_other_worker(const struct cluster *cluster, const struct cluster_job *job,
                      const struct node *than);
/* Fails if there are workers and none has that much memory. */
int check_task_fits(const struct cluster *cluster, uint32_t memory_mb, struct err *err);
