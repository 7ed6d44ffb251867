/* The master's core and stand-in workers, on simulated time. Every reply to a worker is built. */
#pragma once

#include "master/core/cluster.h"
#include "tests/scale/stand_ins.h"

extern struct simulated_cluster {
    struct cluster core;
    struct stand_in_worker *workers;
    size_t worker_count;
    uint64_t now, next_worker;
    void (*on_allocation)(const struct cluster_job *job); /* that may be new */
} simulated;

void simulated_start(size_t workers, void (*on_allocation)(const struct cluster_job *job));
/* Of a job numbered from 0. Returns its id. */
struct id_text simulated_submit(size_t number);
void simulated_allocate(const Pb__Allocate *request);
/* Each worker calls once a second with nothing to say. */
void simulated_pass_a_millisecond(void);
struct stand_in_worker *simulated_worker(const Pb__Node *node);

double cpu_seconds(void); /* of this process */
