/* Simulated workers, and the containers on them. */
#pragma once

#include "tests/sim/network.h"

/* The start of an AppMaster's or a task container's state. */
struct sim_container {
    struct process process;
    struct sim_worker *worker;
    struct sim_job *job;
    Pb__Container *order;
    Pb__ContainerExit *exit;
    bool ordered, started;
    struct process *address; /* what its callers point at */
};

struct map_file {
    const struct sim_job *job;
    struct attempt_id attempt;
    uint32_t version, maps, boundaries; /* as in a part */
    bool damaged;
};

struct sim_worker {
    struct process process;
    Pb__Node info;
    struct link link;
    uint64_t sequence, seen_version, poll_sequence;
    bool draining;
    uint64_t away_ms;       /* once it has drained */
    struct process *polled; /* the master that the poll went to */
    VEC(struct sim_container *) containers;
    struct local_files {
        bool held, ready, finished;
    } jobs[MOST_JOBS];
    VEC(struct map_file) map_files;
    struct buf output_lists[MOST_JOBS];
};

static inline struct sim_worker *worker_on(const struct machine *machine)
{
    return CONTAINER_OF(machine->daemon, struct sim_worker, process);
}

/* worker.c */
void sim_worker_start(struct machine *machine);
void sim_worker_drain(struct sim_worker *worker, uint64_t away_ms);
/* Its containers die with it. */
void sim_worker_kill(struct sim_worker *worker);
void sim_container_exit(struct sim_container *container, const char *cause);
struct map_file *find_map_file(const struct sim_worker *worker, const struct sim_job *job,
                               struct attempt_id attempt); /* or NULL */
struct buf *output_list_of(struct sim_worker *worker, const struct sim_job *job);

/* app_master.c and task.c. The first of each pair makes the state, the second sets it going. */
struct sim_container *sim_app_master_new(void);
void sim_app_master_run(struct sim_container *container);
struct sim_container *sim_task_new(void);
void sim_task_run(struct sim_container *container);
/* Makes the attempt that is running, if any, fail or hang. */
void sim_task_sabotage(struct sim_container *container, bool hang);
/* For an AppMaster's `address`, as the master hands it out. */
struct process *const *app_master_at(const char *address);
