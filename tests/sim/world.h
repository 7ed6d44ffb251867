/* A simulated cluster: processes, the events that run them, and one source of chance.
 *
 * The cores are those of production. What surrounds them here stands for their shells, for the
 * workers and for storage. All of a run's memory but the cores' is in `world.arena`. */
#pragma once

#include "master/core/cluster.h"
#include "tests/sim/script.h"

#define MACHINES (1 + MOST_WORKERS) /* the first runs the master and the clients */
#define MOST_EPOCHS 64
#define TASK_MB 1000

struct request;

struct process {
    const char *name;
    struct machine *machine;
    bool alive;
    uint64_t paused_until;
    void (*serve)(struct request *request);   /* if it is a server */
    void (*release)(struct process *process); /* frees what its cores hold */
    VEC(struct request *) open;
};

struct machine {
    size_t number;
    struct machine_script script;
    uint64_t clock_offset, disk_full_until, cut_until[MACHINES];
    struct process *daemon; /* the latest master or worker, dead or alive */
};

/* What a part file was made from. */
struct part {
    struct id_text attempt;
    uint32_t number;
    uint32_t maps;                /* in the plan */
    uint32_t boundaries;          /* the sample that they came from */
    uint32_t versions[MOST_MAPS]; /* of the maps it holds; 0 for the others */
    bool deleted;
};

struct gathering {
    enum {
        NOT_GATHERED,
        GATHERED,
        WITHDRAWN,
        RENAMED
    } state;
    size_t count;
    struct part parts[MOST_MAPS];
};

/* The truth about a job, against which the cores are checked. */
struct sim_job {
    struct job_script script;
    struct id_text id; /* empty until the master names it */
    struct process *client;
    bool acknowledged, kill_acknowledged;
    const Pb__JobRecord *stored;
    uint64_t first_task_at, ended_at;
    uint64_t started_epochs;    /* a bit for each */
    struct process *app_master; /* the latest, dead or alive */

    bool has_staging, output_taken;
    VEC(struct part) parts;
    struct buf journals[MOST_EPOCHS];
    struct gathering *gatherings[MOST_EPOCHS];
    const struct gathering *published;
    bool output_moved; /* by a user who saw that it was there */
};

struct event {
    uint64_t at, order;
    struct process *process;
    void (*run)(void *context);
    void *context;
};

struct world {
    const char *scenario;
    uint64_t seed, chance;
    bool tracing;
    uint64_t now, events_made;
    VEC(struct event) events; /* a heap */
    struct arena arena;

    struct script script;
    struct machine machines[MACHINES];
    size_t workers;
    struct sim_job jobs[MOST_JOBS];
    size_t job_count;
    VEC(struct process *) processes;
    uint64_t master_started_ms;
    uint32_t workers_lost, masters_started;
    struct sharing sharing;
    uint64_t contested_core_ms[QUEUES]; /* used while the first two both wanted more */

    uint64_t losing_until, repeating_until, faults_end;
    uint32_t storage_failures; /* to come */
    uint32_t blows;            /* faults for which a task or an AppMaster may be blamed */
    bool any_worker_away, any_storage_fault;
};

extern struct world world;

/* world.c */

uint64_t random_between(uint64_t low, uint64_t high); /* both included */
static inline bool one_in(uint64_t count)
{
    return random_between(1, count) == 1;
}
/* How long something takes that is quick in a steady run, and else now and then takes `longest`. */
uint64_t random_delay(uint64_t longest);

#define sim_new(type) arena_array(&world.arena, type, 1)
void process_start(struct process *process, struct machine *machine, const char *name);
/* Its callers find out at once, unless they are cut off. */
void process_end(struct process *process);
/* Its monotonic clock. */
uint64_t clock_of(const struct process *process);
/* The event waits while `process` is paused, and dies with it. NULL is the world itself. */
void after(struct process *process, uint64_t delay_ms, void (*run)(void *context), void *context);
/* Returns false if there is none. */
bool run_next_event(void);

void trace_line(const struct process *process, const char *format, ...) PRINTF_LIKE(2);
#define trace(...) (world.tracing ? trace_line(__VA_ARGS__) : (void)0)
/* Says how to replay the run, and exits. */
_Noreturn void sim_fail(const char *format, ...) PRINTF_LIKE(1);
#define require(condition, ...) ((condition) ? (void)0 : sim_fail(__VA_ARGS__))

struct sim_job *sim_job_named(const char *id) NEVER_NULL;

/* run.c */
void world_begin(const char *scenario, uint64_t seed, bool tracing);
/* Plays `world.script` until all jobs have ended and left nothing behind. */
void world_run(void);
void world_end(void);

/* master.c */
void sim_master_start(void);
const struct cluster *sim_master_cluster(void); /* NULL while it is down */
/* The connection of that long poll has closed. */
void sim_master_hang_up(struct process *master, uint64_t node, uint64_t sequence);

/* client.c */
void sim_client_start(struct sim_job *job);
void sim_client_kill(struct sim_job *job);

/* faults.c */
void faults_schedule(void);
/* Starts its daemon again after that long. */
void faults_restart(struct machine *machine, uint64_t delay_ms);
void faults_at_step(struct sim_job *job, enum ending_step step);
