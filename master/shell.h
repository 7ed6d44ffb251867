/* The master's process: the core, and the sockets and files that carry out its decisions. */
#pragma once

#include "master/access.h"
#include "master/core/cluster.h"
#include "master/staging.h"
#include "master/store.h"
#include "master/tokens.h"
#include "net/daemons.h"
#include "net/rpc_server.h"

struct master {
    const struct master_options *options;
    struct event_base *loop;
    struct sharing sharing;
    struct cluster cluster;
    struct store *store; /* NULL if nothing has to last */
    struct staging staging;
    struct tokens tokens;
    char *history_dir;
    struct rpc_server *server;
};

/* Long polls wait on these, and a worker's on its node id. */
static inline uint64_t status_topic(const struct cluster_job *job)
{
    return (uintptr_t)&job->status_version;
}

static inline uint64_t allocation_topic(const struct cluster_job *job)
{
    return (uintptr_t)&job->allocation_version;
}

static inline uint64_t departure_topic(const struct cluster *cluster)
{
    return (uintptr_t)&cluster->departures;
}

/* actions.c: carries out what the core has decided. Ends the process if that cannot be stored. */
void master_act(struct master *master);
/* service.c */
int master_serve_calls(struct master *master, struct err *err);
/* Answers with the piece of a file, and frees it; or, if `rc` is negative, with the error. */
void reply_with_piece(struct rpc_call *call, int rc, struct buf *piece, const struct err *err);
/* history.c */
void on_save_log(struct rpc_call *call);
void on_list_history(struct rpc_call *call);
void on_read_history(struct rpc_call *call);
/* Call before the staged files of a job that has ended are removed. */
void history_keep_job(const struct master *master, const Pb__JobRecord *record);
void history_sweep(const struct master *master);
/* status_endpoint.c */
int master_serve_status(struct master *master, struct err *err);
