/* What the files of the benchmark of one large job share. */
#pragma once

#include "format/splits.h"
#include "net/rpc.h"
#include "tests/scale/simulated_cluster.h"
#include "worker/appmaster/core/job.h"

enum traffic {
    TRAFFIC_TASKS,
    TRAFFIC_PROGRESS,
    TRAFFIC_NEWS,
    TRAFFIC_ALLOCATIONS,
    TRAFFIC_TIMELINE,
    TRAFFIC_KINDS
};

extern struct large_job {
    struct job core;
    struct job_plan plan;
    uint64_t events, news_entries;
    struct {
        uint64_t messages, bytes, largest;
    } traffic[TRAFFIC_KINDS];
} large_job;

/* large_job.c */
void count_message(enum traffic kind, const ProtobufCMessage *message);
/* Ends the run, with that message, unless `holds`. */
void expect(bool holds, const char *otherwise);

/* containers.c */
void containers_start(const Pb__Allocation *allocation);
/* Each answers the calls that were held. */
void containers_wake(uint64_t container);
void containers_wake_reducers(void);
void containers_pass_a_millisecond(void);
/* Of the reducer that runs the production fetch plan. */
uint32_t containers_checked_maps(void);
