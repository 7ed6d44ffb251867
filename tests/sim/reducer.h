/* Stands for the threads of a reducer's shuffle, around the production fetch plan. */
#pragma once

#include "tests/sim/worker.h"
#include "worker/task/core/fetch.h"

struct sim_shuffle {
    struct sim_container *container;
    Pb__AttemptId attempt;
    struct part *part; /* the shuffle fills in its versions */
    /* Called once. `bad_output` is a map that the final merge found damaged, or NULL. */
    void (*on_end)(struct sim_container *container, const struct err *err,
                   Pb__AttemptId *bad_output);

    struct fetch_plan plan;
    bool over;
    uint64_t wakes_at;
    uint64_t in_memory;             /* bytes, by the simulator's own account */
    uint32_t under_way;             /* copies and merges that hold some of those */
    uint32_t with_records;          /* a bit for each map copied that had any */
    VEC(struct transfer *) waiting; /* for memory */
    Pb__AttemptId *bad_output;
};

/* The fields above the blank line must be set. */
void sim_shuffle_start(struct sim_shuffle *shuffle, uint32_t maps);
void sim_shuffle_free(struct sim_shuffle *shuffle);
