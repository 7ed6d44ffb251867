/* An AppMaster's process: the core, and the sockets and files that carry out its decisions.
 * Whatever may block runs off the loop, so that the master keeps hearing from it. */
#pragma once

#include "format/splits.h"
#include "net/address.h"
#include "net/rpc_server.h"
#include "net/state_link.h"
#include "worker/appmaster/core/job.h"
#include "worker/container.h"

struct journal_writer {
    bool started, busy, broken;
    struct buf bytes; /* the writing thread's while busy */
    uint64_t size;
};

struct app_master {
    struct container_context context;
    struct event_base *loop;
    struct rpc_peer master;
    struct state_link *link;
    struct rpc_server *server;
    struct address address;
    uint64_t heard_at;

    struct job job;
    struct job_plan plan; /* these three are the planning thread's until the job is `planned` */
    uint32_t planned_slots;
    uint64_t input_bytes;
    struct journal_writer journal;
    struct err fatal;
};

/* Containers wait for a task under their id, and reducers for maps under this. */
#define FINISHED_MAPS_TOPIC 0

/* app_master.c: carries out what the core has decided. */
void app_master_act(struct app_master *master);
/* planning.c: cuts the splits, reads a predecessor's journal, and starts the job. */
void app_master_plan(struct app_master *master);
/* journal_writer.c */
void app_master_write_journal(struct app_master *master);
/* report.c: all of it is in `arena`. NULL before there is a plan. */
Pb__JobReport *app_master_report(const struct app_master *master, struct arena *arena);
/* service.c */
int app_master_serve_tasks(struct app_master *master, struct err *err);
/* ending.c: publishes or removes the output, unregisters, and stops the loop. */
void app_master_end(struct app_master *master);
