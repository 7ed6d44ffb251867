/* What a run is made of: machines, jobs and faults. Timing within it comes from the seed. */
#pragma once

#include "base/sharing.h"
#include "worker/appmaster/core/ending.h"

#define MOST_WORKERS 5
#define MOST_JOB_SCRIPTS 4
#define MOST_JOBS 52
#define QUEUES 3
#define MOST_MAPS 16
#define MOST_REDUCES 4
#define MOST_FAULTS 12

/* These last for the whole run. */
enum defect {
    SOUND,
    FULL_DISK,    /* its tasks fail */
    NO_FILES,     /* its containers cannot start */
    BLIND,        /* it does not see the staging place */
    GARBLES,      /* what its reducers copy is damaged */
    UNFETCHABLE,  /* no other worker reaches its shuffle server */
    ISOLATED,     /* it reaches the master and no other worker */
    TENFOLD_SLOW, /* its tasks are */
    DEFECTS
};

struct machine_script {
    uint32_t slots;
    bool small; /* too small for large tasks */
    enum defect defect;
};

struct job_script {
    uint64_t submit_at;
    uint32_t maps, reduces;
    uint64_t map_ms, reduce_ms;
    bool uneven;       /* tasks take up to three times that */
    bool sampled;      /* the boundaries differ from one sample to the next */
    bool elastic;      /* its number of maps depends on the size of the cluster */
    bool unrepeatable; /* a map's output differs from one attempt to the next */
    bool large;        /* its reducers are */
    bool speculative;
    double slow_start;
    uint32_t bad_maps, bad_reduces; /* so many always fail */
    uint32_t max_attempts, max_failed_percent;
    uint32_t queue, user; /* numbers from 0 */
    int urgency;          /* its priority, from NORMAL */
    uint32_t extra_cores; /* of each task */
    bool local;           /* the workers hold the maps' input in turn, the last worker first */
    uint32_t copies;      /* submitted after it */
};

enum fault_kind {
    NO_FAULT,
    KILL_TASK,
    FAIL_TASK,
    HANG_TASK,
    PAUSE_TASK,
    KILL_APP_MASTER,
    PAUSE_APP_MASTER,
    KILL_WORKER, /* these three restart when the fault ends */
    POWER_OFF,
    KILL_MASTER,
    DRAIN_WORKER, /* it restarts that long after it has stopped */
    PAUSE_WORKER, /* the daemon alone */
    PAUSE_MACHINE,
    PAUSE_MASTER,
    CUT_OFF,
    CUT_FROM_MASTER,
    CUT_FROM_PEER,
    LOSE_MESSAGES,
    REPEAT_MESSAGES, /* and delay them, which reorders them */
    FILL_DISK,
    DAMAGE_MAP_OUTPUT,
    DELETE_PART,
    DAMAGE_JOURNAL, /* and kill the AppMaster */
    FAIL_STORAGE,
    TAKE_OUTPUT, /* someone else makes the output directory */
    KILL_JOB,
    FAULT_KINDS
};

/* Else a fault's target is a worker's number, from 1. */
#define ANY_WORKER 0
#define APP_MASTERS_WORKER (-1)
#define OTHER_WORKER (-2) /* than the AppMaster's */
#define IDLE_WORKER (-3)

struct fault {
    enum fault_kind kind;
    uint64_t at, lasts;
    int target;
    /* Instead of `at`: when an AppMaster first comes to that step of its ending. */
    bool in_ending;
    enum ending_step step;
};

struct script {
    struct machine_script workers[MOST_WORKERS]; /* up to the first with no slots */
    struct job_script jobs[MOST_JOB_SCRIPTS];    /* up to the first with no `submit_at` */
    struct queue_config queues[QUEUES];          /* but for names, and weights of 1 */
    struct fault faults[MOST_FAULTS];
    bool steady; /* messages, storage and the start of a container take next to no time */
};

/* random_script.c: draws on the world's seed. */
void make_random_script(struct script *script);
bool script_has_defect(const struct script *script, enum defect defect);
