/* An AppMaster's process: the core, and the sockets and files that carry out its decisions.
 * Whatever may block runs off the loop, so that the master keeps hearing from it. */
#pragma once

#include "format/splits.h"
#include "monitor/masking.h"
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

struct timeline_sender {
    struct rpc_client *client;
    uint64_t sent_at;
    Pb__SaveAttempts *request; /* not NULL while a thread sends it, and sets `failure` */
    struct arena arena;
    enum err_kind failure;
};

struct app_master {
    struct container_context context;
    struct event_base *loop;
    struct rpc_peer master;
    struct state_link *link;
    struct rpc_server *server;
    struct address address;
    uint64_t started_at, heard_at;
    struct mask mask;

    struct job job;
    struct job_plan plan; /* these three are the planning thread's until the job is `planned` */
    uint32_t planned_slots;
    data_places places;
    uint64_t input_bytes;
    struct journal_writer journal;
    struct timeline_sender timeline;
    struct err fatal;
};

/* Containers wait for a task under their id, and reducers for maps under this. */
#define FINISHED_MAPS_TOPIC 0

/* app_master.c: carries out what the core has decided. */
void app_master_act(struct app_master *master);
/* planning.c: cuts the splits, reads a predecessor's journal, and starts the job. */
void app_master_plan(struct app_master *master);
/* data_places.c: a map is where its longest range is. They last as long as the process. */
void find_data_places(data_places *places, const struct job_plan *plan,
                      const struct settings *settings);
/* journal_writer.c */
void app_master_write_journal(struct app_master *master);
/* report.c: all of it is in `arena`. NULL before there is a plan. Only the last has findings, as
 * those take a look at every task. */
Pb__JobReport *app_master_report(const struct app_master *master, bool is_last,
                                 struct arena *arena);
char *describe_split(const Pb__Split *split, struct arena *arena); /* NULL if it reads nothing */
/* timeline_sender.c */
void app_master_send_attempts(struct app_master *master); /* if that is due */
/* The batch that starts at index `from` of the job's `ended`. */
Pb__SaveAttempts *app_master_attempts(const struct app_master *master, size_t from,
                                      struct arena *arena);
/* From any thread. Returns why it failed, or ERR_NONE. */
enum err_kind attempts_send(struct rpc_client *master, Pb__SaveAttempts *request);
/* service.c */
int app_master_serve_tasks(struct app_master *master, struct err *err);
/* ending.c: publishes or removes the output, unregisters, and stops the loop. */
void app_master_end(struct app_master *master);
