/* An AppMaster's process: the core, and the sockets and files that carry out its decisions. */
#pragma once

#include "format/splits.h"
#include "net/address.h"
#include "net/rpc_server.h"
#include "net/state_link.h"
#include "worker/appmaster/core/job.h"
#include "worker/container.h"

struct app_master {
    struct container_context context;
    struct event_base *loop;
    struct rpc_peer master;
    struct state_link *link;
    struct rpc_server *server;
    struct address address;
    uint64_t sequence, seen_version, heard_at;

    bool planned; /* `plan` and `job` exist from the first allocation on */
    struct job_plan plan;
    uint32_t planned_slots;
    struct job job;
    bool ending;
    struct err fatal;
};

/* Containers wait for a task under their id, and reducers for maps under this. */
#define FINISHED_MAPS_TOPIC 0

/* app_master.c: carries out what the core has decided. */
void app_master_act(struct app_master *master);
/* report.c: all of it is in `arena`. */
Pb__JobReport *app_master_report(const struct app_master *master, struct arena *arena);
/* service.c */
int app_master_serve_tasks(struct app_master *master, struct err *err);
/* ending.c: publishes or removes the output, unregisters, and stops the loop. With `commit`, it
 * finishes publishing what a predecessor gathered. With `cause`, the job has failed. */
void app_master_end(struct app_master *master, const Pb__CommitRecord *commit, const char *cause);
