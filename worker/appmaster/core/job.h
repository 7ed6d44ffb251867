/* An AppMaster's decisions: which task runs in which container, and when the job is over. There is
 * no socket, file, clock or thread in here. Messages and the time come in; replies and a list of
 * actions go out. Late or repeated news is normal and does no harm.
 *
 * A container runs the job's tasks one after another. Maps always go first: a reducer starts only
 * in a container that no map is waiting for. */
#pragma once

#include "base/counters.h"
#include "base/ids.h"
#include "base/message.h"
#include "proto/task.pb-c.h"

#define TASK_KINDS 3
#define ATTEMPTS_PER_EPOCH 1000

struct job_config {
    const char *id; /* borrowed */
    uint32_t epoch;
    uint32_t tasks[TASK_KINDS];
    uint32_t memory_mb[TASK_KINDS];
    uint32_t max_attempts[TASK_KINDS];
    double slow_start;
};

struct task {
    enum {
        TASK_PENDING,
        TASK_RUNNING,
        TASK_DONE
    } state;
    uint16_t attempts, failures, fetch_failures;
    uint32_t winner; /* the attempt whose output counts */
    uint32_t host;   /* where that output is */
    uint32_t digest;
    uint32_t counters_size;
    char *counters; /* the winner's, packed; kept so that they can be taken back */
};

struct phase {
    struct task *tasks;
    uint32_t count, running, done;
    uint32_t next_fresh;   /* tasks from here on have never run */
    VEC(uint32_t) retries; /* the other pending ones */
};

struct host {
    Pb__Node *node;
    bool lost;
};

struct slot {
    uint64_t container;
    uint32_t host, memory_mb;
    enum {
        SLOT_STARTING,
        SLOT_IDLE,
        SLOT_BUSY,
        SLOT_RELEASED
    } state;
    struct attempt_id attempt; /* while busy */
    float progress;
};

struct finished_map {
    uint32_t map, attempt, host;
};

enum job_action_kind {
    JOB_SLOT_CHANGED,   /* answer `container`, if it is waiting for a task */
    JOB_MAP_FINISHED,   /* answer reducers that are waiting for maps */
    JOB_DEMAND_CHANGED, /* tell the master */
};

struct job_action {
    enum job_action_kind kind;
    uint64_t container;
};

struct job {
    struct job_config config;
    enum {
        JOB_RUNNING,
        JOB_TASKS_DONE,
        JOB_FAILED,
        JOB_STOPPED
    } outcome;
    char *cause; /* of its failure */
    uint64_t now, maps_starved_since;
    struct phase phases[TASK_KINDS];
    VEC(struct host) hosts;
    VEC(struct slot) slots;
    VEC(struct finished_map) finished_maps;
    uint32_t cluster_slots, idle_exits;
    uint32_t wanted, wanted_memory_mb;
    size_t n_boundaries;
    ProtobufCBinaryData *boundaries;
    struct counters counters;
    VEC(Pb__Failure *) failures;
    struct arena arena;
    VEC(struct job_action) actions;
};

void job_init(struct job *job, const struct job_config *config);
void job_free(struct job *job);

/* Events */
void job_take_allocation(struct job *job, const Pb__Allocation *allocation, uint64_t now);
void job_container_ready(struct job *job, const Pb__NextTask *request, uint64_t now);
void job_take_progress(struct job *job, const Pb__Progress *progress, uint64_t now);
void job_take_fetch_failures(struct job *job, const Pb__GetMapOutputs *request, uint64_t now);
/* Call several times a second. */
void job_tick(struct job *job, uint64_t now);
/* Gives up all containers. The job has ended when it has no slots left. */
void job_stop(struct job *job);

/* Views, which borrow from the job until the next event */
struct slot *job_find_slot(const struct job *job, uint64_t container); /* or NULL */
Pb__MapOutputs *job_map_outputs(const struct job *job, uint64_t from, struct arena *arena);
Pb__JobReport *job_report(const struct job *job, struct arena *arena);
/* Fills in what the job wants from the master, and what it gives back. */
void job_describe_demand(const struct job *job, Pb__Allocate *request, struct arena *arena);
/* The attempts whose files make the output, once all tasks are done. */
struct id_text *job_winners(const struct job *job, struct arena *arena, size_t *count);
