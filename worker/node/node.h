/* A worker's state. It makes its containers match the master's orders, and reports what it has. */
#pragma once

#include "base/account.h"
#include "base/ids.h"
#include "base/vec.h"
#include "net/daemons.h"
#include "net/state_link.h"
#include "proto/master.pb-c.h"
#include "worker/node/disks.h"
#include "worker/node/task_cgroup.h"

/* A job with a directory on this worker. */
struct local_job {
    struct worker *worker;
    struct arena arena;
    const Pb__Submission *submission;
    const char *token;
    const Pb__Account *account; /* NULL if it runs as the worker */
    char **places;              /* one on each disk; see job_dirs.h */
    char **dirs;                /* where in those its files are, to be used only as `account` */
    const char *dir, *log_dir, *spec_path; /* on one of the disks; set by the fetch */
    enum {
        JOB_FETCHING,
        JOB_READY,
        JOB_UNUSABLE,
        JOB_REMOVING
    } state;
    bool finished;  /* says the master */
    struct err err; /* why it is unusable; the fetching thread's until that ends */
};

struct local_container {
    struct arena arena;
    Pb__Container *order;
    struct local_job *job;   /* NULL once it has ended */
    pid_t pid;               /* 0 until it starts */
    Pb__ContainerExit *exit; /* once it has ended */
    bool ordered;            /* the latest orders list it */
    const char *log_path;
    const char *cgroup;     /* its directory, which need not exist; or NULL */
    uint64_t excess_bytes;  /* its memory at the last look, if that was over the limit */
    const char *killed_for; /* the limit that it broke, in words */
};

struct drain {
    bool has_begun, was_signalled;
    uint64_t heard_at; /* from the master, or else when it began */
};

struct worker {
    const struct worker_options *options;
    struct event_base *loop;
    Pb__Node info;
    struct rpc_peer master;
    struct state_link *link;
    struct disks disks;
    struct task_cgroups cgroups;
    VEC(char *) spent_cgroups; /* of containers that have ended */
    uint64_t sequence, seen_version;
    bool in_touch;
    enum err_kind complaint; /* the last that it logged, since it was in touch */
    struct drain drain;
    struct err fatal;
    VEC(struct local_job *) jobs;
    VEC(struct local_container *) containers;
};

/* reconcile.c */
void worker_take_orders(struct worker *worker, const Pb__NodeOrders *orders);
/* Starts, kills and removes whatever the state now calls for. */
void worker_reconcile(struct worker *worker);

/* drain.c: each may stop the loop. */
void drain_on_signal(void *context);
void drain_take_orders(struct worker *worker, const Pb__NodeOrders *orders);
void drain_without_master(struct worker *worker);

/* launcher.c */
void container_start(struct worker *worker, struct local_container *container);
void container_fail(struct local_container *container, const char *cause);
/* Collects containers that have exited, and kills what they left running. */
void containers_reap(struct worker *worker);

/* job_account.c */
const Pb__Account *job_account_choose(const struct local_job *job);
/* Refuses a named user's job unless it would be kept from the worker's credential. */
int job_account_check(const struct local_job *job, struct err *err);
/* A named user gets little of the worker's environment, and nobody the way to its credential. */
char **job_environment(const struct local_job *job, struct arena *arena) NEVER_NULL;

/* limits.c: holds running containers to their memory, and caps their logs. */
void limits_watch(struct worker *worker);
/* For a container that has just been spawned. It runs on while a thread does this. */
void limits_confine(struct worker *worker, const struct local_container *container);
/* For one that has been reaped. Sets `killed_for` if the kernel enforced its limit. */
void limits_release(struct worker *worker, struct local_container *container);

/* localizer.c: blocks, for as long as the master is away. Of the job it changes only `dir`,
 * `log_dir`, `spec_path` and the arena. */
int job_fetch_files(struct local_job *job, struct err *err);

/* shuffle_server.c: serves map output from a thread of its own, so that no disk or reducer can
 * delay a heartbeat. Starting it puts its key in `worker->info`. */
int shuffle_server_start(struct worker *worker, struct err *err);
/* In between, it accepts the job's token, and reads its constant fields from that thread. */
void shuffle_server_add_job(const struct local_job *job);
void shuffle_server_remove_job(const struct local_job *job);
