/* An AppMaster's decisions: which task runs in which container, who is to blame for a failure, and
 * when the job is over. There is no socket, file, clock or thread in here. Messages and the time
 * come in; replies and a list of actions go out. Late or repeated news is normal and does no harm.
 *
 * A container runs the job's tasks one after another. Maps always go first: a reducer starts only
 * in a container that no map is waiting for, and gives it up to a map that must run again.
 *
 * What a container says costs the same in a job of any size. Only allocations and ticks go over all
 * slots, and job_pace_ms() spaces those out. */
#pragma once

#include "base/awake_clock.h"
#include "base/counters.h"
#include "base/id_list.h"
#include "base/ids.h"
#include "base/message.h"
#include "proto/task.pb-c.h"

#define TASK_KINDS 3
#define REMEMBERED_FAILURES 4
#define REMEMBERED_DURATIONS 15
#define ATTEMPTS_IN_A_BATCH 1000 /* so that one fits in a call, whatever its causes and inputs */

/* A worker, by name or host, and the maps whose input it has. */
struct data_place {
    char *worker;
    VEC(uint32_t) maps; /* in the order in which they should start */
};

typedef VEC(struct data_place) data_places;

struct phase_config {
    uint32_t tasks, cores, memory_mb, max_attempts, max_failed_percent;
    bool speculative;
    const uint32_t *order; /* in which tasks first start; borrowed, or NULL for their own */
};

struct job_config {
    struct phase_config phases[TASK_KINDS];
    double slow_start;
    data_places places; /* borrowed */
};

/* Which maps that have never run are where. All is NULL for a job with no places. */
struct locality {
    data_places places;
    struct place_state {
        size_t next;     /* its maps before this have started */
        uint32_t coming; /* containers that are starting there, as of the latest count */
    } * states;
    uint32_t *order, *position; /* the maps' order, which this changes, and its inverse */
};

/* Hosts go by their index in `job.hosts`, which starts at 1. */
#define NO_HOST 0
#define UNANNOUNCED UINT32_MAX
#define UNLISTED UINT64_MAX

struct task {
    enum task_state {
        TASK_PENDING,
        TASK_RUNNING,
        TASK_DONE
    } state;
    uint16_t attempts;
    uint8_t running; /* attempts: two if one is a backup */
    uint8_t failures, excused_failures, excused_repeats, rejections;
    bool backed_up;
    bool left_out;                           /* done, by way of failing for good */
    bool output_lost;                        /* done, and no reducer has needed the output since */
    uint32_t failed_on[REMEMBERED_FAILURES]; /* the latest first */
    uint32_t rejected_on; /* the host of the last reducer that found its output bad */

    uint32_t winner;   /* the attempt whose output counts */
    uint32_t host;     /* where that output is */
    uint32_t position; /* in `finished_maps`, or UNANNOUNCED */
    uint32_t digest;
    uint32_t counters_size;
    char *counters; /* the winner's, packed; kept so that they can be taken back */
};

struct phase {
    struct phase_config config;
    struct task *tasks;
    uint32_t running, done, left_out;
    uint32_t next_fresh;   /* tasks from here on in the order have never run */
    VEC(uint32_t) retries; /* the other pending ones */
    id_list stragglers;    /* containers whose attempt lags, and has no backup */
    uint64_t done_at;      /* when a task last was */
    uint64_t durations[REMEMBERED_DURATIONS], durations_noted;
};

struct hosted_output {
    uint32_t map, attempt;
    uint64_t list_offset; /* or UNLISTED */
};

struct host {
    Pb__Node *node;
    bool lost;
    bool unconfirmed; /* it has yet to report to a master that restarted */
    bool small, draining;
    bool is_spared;                       /* draining, and no longer needed */
    uint32_t place;                       /* its index among the job's, plus 1; or 0 */
    bool has_called, has_failed_to_start; /* a container there */
    uint32_t strikes, times_avoided, rejections;
    uint32_t unreachable_from;
    uint64_t avoided_since, avoided_until; /* the latter is 0 unless it is avoided */
    VEC(struct hosted_output) outputs;     /* some have since been replaced */
    size_t announced;                      /* the first of those */
    uint32_t slots, running_maps;
};

struct slot {
    uint64_t container;
    uint32_t host, cores, memory_mb;
    bool has_worked;
    bool is_recalled, any_will_do; /* as in Allocation */
    bool is_replaced;              /* another has been handed back in its place */
    enum slot_state {
        SLOT_STARTING,
        SLOT_IDLE,
        SLOT_BUSY,
        SLOT_RELEASED
    } state;
    uint64_t heard_at;
    struct running_attempt { /* while busy */
        struct attempt_id id;
        uint64_t started_at, real_start; /* on the clock's `now` and `real` */
        struct buf trace;                /* the latest, packed */
        float progress;
        bool has_reported, is_advancing;
        uint32_t straggler;  /* its index among those, plus 1; or 0 */
        uint64_t twin;       /* the container of the task's other attempt, if it has had one */
        uint64_t needs_from; /* as in Progress */
        uint32_t last_accused, hosts_accused;
    } attempt;
};

struct output_run {
    Pb__OutputRun message;
    bool is_broken; /* one of its outputs no longer counts */
};

/* What reducers are told. */
struct news {
    VEC(uint32_t) finished_maps; /* by position */
    VEC(struct output_run) runs;
    size_t released; /* the positions that they may hear of yet */
    uint64_t released_at;
};

struct ended_attempt {
    char *packed; /* an Attempt */
    uint32_t size, host;
};

enum job_action_kind {
    JOB_PLAN,           /* answer with job_start() or job_cannot_start() */
    JOB_SLOT_CHANGED,   /* answer `container`, if it is waiting for a task */
    JOB_MAP_FINISHED,   /* answer reducers that are waiting for maps */
    JOB_DEMAND_CHANGED, /* tell the master */
    JOB_END,            /* go on with ending.h; it comes once */
};

struct job_action {
    enum job_action_kind kind;
    uint64_t container;
};

struct job {
    const char *id; /* borrowed */
    uint64_t own_node;
    uint32_t epoch;
    enum job_stage {
        JOB_NEW,
        JOB_PLANNING,
        JOB_RUNNING,
        JOB_TASKS_DONE,
        JOB_FAILED,
        JOB_STOPPED,    /* by the master */
        JOB_HANDED_OVER /* to a successor on another worker */
    } stage;
    bool planned, ending;
    uint32_t failed_starts;
    char *cause; /* of its failure */
    struct awake_clock clock;

    /* The conversation with the master. */
    uint64_t sequence, seen_version, applied_version;
    Pb__Allocation *first_allocation; /* the latest, until there is a plan to apply it to */
    struct arena allocation_arena;
    bool has_successor;
    uint32_t cluster_slots;
    uint32_t fit_nodes; /* active, and large enough for any task */
    uint32_t wanted;
    Pb__TaskKind wanted_kind;
    id_list avoided_nodes, draining_nodes;

    double slow_start;
    struct phase phases[TASK_KINDS];
    VEC(struct host) hosts;
    VEC(uint32_t) hosts_by_id; /* the latest for each worker */
    VEC(uint32_t) blacklist;
    size_t blacklisted_nodes;   /* the first of `avoided_nodes` */
    uint64_t blacklist_good_to; /* when review_hosts() next has work */
    uint32_t open_nodes;        /* those of `fit_nodes` that are not avoided */

    VEC(struct slot) slots; /* sorted by container */
    uint32_t slots_in[SLOT_RELEASED + 1], shuffling;
    size_t first_starting; /* none before it is */
    id_list idle;          /* with some that have since been released */
    size_t idle_seen;      /* the first of those have been found to have nothing to do */
    id_list replaceable;   /* recalled containers for which any will do */
    bool sweep_is_due;     /* place_tasks() is to look at every slot */
    uint64_t ticked_at;

    struct locality locality;
    struct news news;
    VEC(uint32_t) lost_outputs; /* maps, some of which have since run again */
    uint64_t maps_starved_since, worked_at;
    size_t n_boundaries;
    ProtobufCBinaryData *boundaries;
    struct counters counters;
    VEC(Pb__Failure *) failures, left_out;
    struct arena arena;

    VEC(struct ended_attempt) ended; /* those that the master may not have */
    uint64_t ended_and_saved;
    struct buf journal; /* the caller moves these bytes to the end of this epoch's journal */
    VEC(struct job_action) actions;
};

void job_init(struct job *job, const char *id, uint32_t epoch, uint64_t own_node, uint64_t now);
void job_free(struct job *job);

/* Events */

void job_take_allocation(struct job *job, const Pb__Allocation *allocation, uint64_t now);
/* `journal` is from journal_inherit(), and is left empty. */
void job_start(struct job *job, const struct job_config *config, struct buf *journal, uint64_t now);
void job_cannot_start(struct job *job, const struct err *why, uint64_t now);
/* `was_held` says that the request is no sign of life, as it has been here before. */
void job_container_ready(struct job *job, const Pb__NextTask *request, bool was_held, uint64_t now);
/* Returns false if the container is no longer wanted. */
bool job_take_progress(struct job *job, const Pb__Progress *progress, uint64_t now);
void job_take_fetch_failures(struct job *job, const Pb__GetMapOutputs *request, uint64_t now);
/* The master has the first `count` of `ended`. */
void job_forget_attempts(struct job *job, size_t count);
/* Call several times a second. */
void job_tick(struct job *job, uint64_t now);

/* Views, which borrow from the job until the next event */

/* How long to leave between requests to the master, as each lists all containers. */
uint64_t job_pace_ms(const struct job *job);
/* All but the address and the report. */
Pb__Allocate *job_next_request(struct job *job, bool wait, struct arena *arena);
/* All but the split. It has no attempt if the container has no task. */
Pb__Assignment *job_assignment(const struct job *job, const Pb__NextTask *request,
                               struct arena *arena);
/* If not, the request is to wait for JOB_MAP_FINISHED. */
bool job_has_map_outputs(const struct job *job, const Pb__GetMapOutputs *request);
Pb__MapOutputs *job_map_outputs(const struct job *job, const Pb__GetMapOutputs *request,
                                struct arena *arena);
/* A batch of `ended` from that index, and one of running attempts: all but steps and inputs. */
Pb__Attempts *job_attempts(const struct job *job, size_t from, struct arena *arena);
Pb__JobReport *job_report(const struct job *job, struct arena *arena);
