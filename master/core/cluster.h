/* The master's decisions: workers, jobs and containers. There is no socket, file, clock or thread
 * in here. Requests and the time come in; replies and a list of actions go out.
 *
 * After each call the caller carries out `actions`, and only then sends any reply, so that nothing
 * is acknowledged or launched before it is durable. Replies borrow from the cluster until the next
 * call that changes it. */
#pragma once

#include "base/awake_clock.h"
#include "base/id_list.h"
#include "base/ids.h"
#include "base/message.h"
#include "base/sharing.h"
#include "master/core/shares.h"
#include "master/core/size.h"
#include "proto/master.pb-c.h"

/* What every allocation reads comes first, to share a cache line. */
struct container {
    uint64_t id;             /* also the version of the orders that first listed it */
    uint64_t listed_version; /* of the allocation that first listed it */
    uint64_t working_since;  /* on its current task */
    uint32_t epoch;
    enum recall {
        NOT_RECALLED,
        RECALLED_OR_OTHER,
        RECALLED_ITSELF
    } recall;
    bool is_app_master;
    bool released;     /* it keeps its room until its worker reports it gone */
    bool is_sheltered; /* its task has been killed too often */
    bool is_taken;     /* in the current round of preemption */
    struct cluster_job *job;
    struct node *node;
    struct size size;
    int64_t load;       /* what it counts for in its job's share */
    uint64_t doomed_at; /* or 0 */
};

typedef VEC(struct container *) container_list;

typedef VEC(struct node *) node_list;

struct claim {
    struct cluster_job *job;
    struct size size;
    int64_t queue_cores; /* if not 0, it is met only while its queue holds fewer */
};

struct held_job {
    struct id_text id;
    bool finished;
};

struct node {
    Pb__Node *info;
    struct arena arena;     /* holds `info` */
    uint64_t version;       /* of its orders */
    uint64_t sequence;      /* of the newest heartbeat */
    uint64_t seen_version;  /* as that said */
    uint64_t poll_sequence; /* of the newest that was a long poll */
    uint64_t heard_at;
    container_list containers;
    Pb__NodeState state;
    uint32_t app_masters;
    struct size used;    /* by all of its containers */
    struct size held;    /* by those that are not released */
    struct size claimed; /* by `claims` */
    struct size leaving; /* during a round of preemption */
    VEC(struct claim) claims;
    size_t seat; /* in the room index */
    VEC(struct held_job) held_jobs;
};

/* Workers that are alike. */
struct node_kind {
    struct size size;
    bool switches_user;
    Pb__NodeState state;
    int count;
};

struct departure {
    uint64_t node, version;
};

struct room {
    uint32_t cores, memory_mb;
    float busy;
};

struct room_index {
    node_list seats;
    struct room *tree; /* from index 1, with a leaf for each seat from `leaves` on */
    size_t leaves;
};

struct queue {
    struct share share;
    const struct queue_config *config;
    struct size held, claimed, leaving; /* as in a node */
    uint32_t running_jobs;              /* those with an AppMaster */
    uint64_t core_ms, counted_until, preempted;
};

/* One user's jobs in one queue. */
struct user {
    struct share share;
    char *name;
    uint32_t running_jobs;
};

struct preference {
    char worker[256];
    uint32_t containers;
};

struct reported_exit {
    Pb__ContainerExit *exit;
    uint64_t version; /* of the allocation that first listed it */
};

struct crash {
    uint64_t node;
    bool before_any_task; /* which points at the worker */
};

struct cluster_job {
    struct id_text id;
    Pb__JobRecord *record;
    struct arena record_arena, report_arena, step_arena;
    uint64_t status_version;
    uint64_t moved_at;         /* when it last got a state or an AppMaster */
    container_list containers; /* sorted by id */
    uint32_t workers_with_files;
    bool is_dismissed; /* see cluster_dismiss() */
    bool recovering;   /* workers may yet report containers that an earlier master granted */
    VEC(struct crash) crashes; /* of its AppMasters, under this master */
    Pb__AppMasterPlace place;  /* for the record to point at */

    /* The current AppMaster, if there is one, and what it has asked for. */
    struct container *app_master; /* NULL also until its worker reports it to a new master */
    uint64_t heard_at;
    bool has_wanted; /* any container */
    id_list avoided, spared;
    VEC(struct preference) preferences;
    char *address;
    uint64_t sequence, allocation_version, applied_version;
    uint32_t wanted;
    struct size size; /* of the next container */
    bool can_run;     /* some worker could hold that */
    uint32_t granted; /* task containers that are not released */
    VEC(struct reported_exit) exits;
    struct arena exit_arena;

    /* Its standing, until it ends. */
    struct queue *queue;
    struct share share;
    bool has_run, evicted;
    uint64_t ran_at;         /* when a task's container last ended */
    uint64_t newcomer_until; /* see job_is_newcomer() */
    uint64_t refused_at;     /* the value of `admissions` when it last found no place */
    node_list claims;
    uint64_t reserved_node; /* or 0 */
    uint32_t times_overtaken, times_preempted;
    bool has_recalls;
    uint32_t planned; /* these two last for a round of preemption */
    struct lineup *lineup;
};

enum action_kind {
    ACT_SAVE_JOB,
    ACT_JOB_ENDED,
    ACT_NEW_STATUS,     /* for the job's clients */
    ACT_NEW_ALLOCATION, /* for the job's AppMaster */
    ACT_NEW_ORDERS,     /* for the node */
    ACT_NODE_JOINED,
    ACT_NODE_DRAINS,
    ACT_NODE_DRAINED,
    ACT_NODE_LEFT, /* once drained */
    ACT_NODE_LOST,
    ACT_APP_MASTER_LOST,
};

struct action {
    enum action_kind kind;
    struct cluster_job *job;
    uint64_t node;
    struct id_text node_name;
};

struct cluster {
    uint64_t started_ms; /* on the wall clock, and later than any earlier master's */
    uint64_t started_at; /* the same moment on the monotonic clock */
    struct awake_clock clock;
    bool recovering;
    id_list lost_in_recovery;
    uint64_t stamp; /* versions and container ids; later than any earlier master's too */
    uint32_t jobs_named;
    VEC(struct cluster_job *) jobs;   /* the active in order of submission, and ended ones */
    VEC(struct cluster_job *) active; /* those that have not ended */
    void *jobs_by_id;
    VEC(struct action) actions;

    node_list nodes;  /* sorted by id */
    id_list node_ids; /* theirs, side by side for searching */
    node_list nodes_by_name, draining;
    VEC(struct node_kind) kinds; /* these two leave out those that are drained */
    struct size size;
    struct room_index room;
    VEC(struct departure) departures; /* all that came after the version `departures_from` */
    uint64_t departures_from;

    const struct sharing *sharing;
    struct queue *queues; /* one for each of those */
    struct share root;
    VEC(struct share *) aside;
    struct size least_wanted; /* no job is waiting for less */
    uint32_t running_jobs;
    uint64_t admissions, reviewed_at;
    bool admission_due, draining_due;
};

/* Borrows `sharing`. The cluster must not move. */
void cluster_init(struct cluster *cluster, const struct sharing *sharing, uint64_t started_ms,
                  uint64_t now);
void cluster_free(struct cluster *cluster);
/* Call several times a second. */
void cluster_tick(struct cluster *cluster, uint64_t now);

/* Workers: nodes.c */

struct node *cluster_find_node(const struct cluster *cluster, uint64_t id); /* or NULL */
void cluster_heartbeat(struct cluster *cluster, const Pb__Heartbeat *heartbeat, uint64_t now);
/* The connection that carried that long poll has closed. */
void cluster_hang_up(struct cluster *cluster, uint64_t node_id, uint64_t sequence, uint64_t now);
Pb__NodeOrders *cluster_orders(const struct node *node, struct arena *arena);
/* draining.c. Returns NULL if the request is the first and names no worker. */
Pb__NodeList *cluster_drain(struct cluster *cluster, const Pb__DrainNode *request, uint64_t now,
                            struct arena *arena, struct err *err);

/* Jobs: jobs.c */

struct cluster_job *cluster_find_job(const struct cluster *cluster, const char *id); /* or NULL */
/* Takes in a job that an earlier master stored. */
void cluster_restore_job(struct cluster *cluster, const Pb__JobRecord *record);
/* Frees those that have no containers left. Call only when there are no actions. */
void cluster_forget_ended_jobs(struct cluster *cluster);
/* Refuses a job whose queue is unknown, or whose tasks that queue or no worker could hold. */
int cluster_name_job(struct cluster *cluster, const Pb__NewJob *request, struct id_text *id,
                     struct err *err);
void cluster_submit(struct cluster *cluster, const Pb__Submission *submission, uint64_t now);
int cluster_kill(struct cluster *cluster, struct cluster_job *job, const char *cause, uint64_t now,
                 struct err *err);
/* Kills it. One that is publishing its output goes on, but only for as long as one may clean up. */
void cluster_dismiss(struct cluster *cluster, struct cluster_job *job, const char *cause,
                     uint64_t now);

/* AppMasters: app_masters.c and allocations.c. Each refuses with ERR_STALE one that has been
 * replaced. */

int cluster_check_app_master(const struct cluster_job *job, uint32_t epoch, struct err *err);
int cluster_allocate(struct cluster *cluster, struct cluster_job *job, const Pb__Allocate *request,
                     uint64_t now, struct err *err);
Pb__Allocation *cluster_allocation(const struct cluster *cluster, const struct cluster_job *job,
                                   struct arena *arena);
int cluster_commit(struct cluster *cluster, struct cluster_job *job, const Pb__Commit *request,
                   uint64_t now, struct err *err);
int cluster_published(struct cluster *cluster, struct cluster_job *job,
                      const Pb__Published *request, uint64_t now, struct err *err);
int cluster_abort(struct cluster *cluster, struct cluster_job *job, const Pb__Abort *request,
                  uint64_t now, struct err *err);
int cluster_unregister(struct cluster *cluster, struct cluster_job *job,
                       const Pb__Unregister *request, uint64_t now, struct err *err);

/* Views: status.c and queues.c */

Pb__JobStatus *cluster_job_status(const struct cluster *cluster, const struct cluster_job *job,
                                  struct arena *arena);
Pb__QueueList *cluster_queue_list(const struct cluster *cluster, struct arena *arena);
Pb__NodeList *cluster_node_list(const struct cluster *cluster, struct arena *arena);
