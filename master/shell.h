/* The master's process: the core, and the sockets and files that carry out its decisions. */
#pragma once

#include "base/clock.h"
#include "master/access.h"
#include "master/core/cluster.h"
#include "master/history/history.h"
#include "master/staging.h"
#include "master/store.h"
#include "master/tally.h"
#include "master/tokens.h"
#include "net/daemons.h"
#include "net/rpc_server.h"

struct master {
    const struct master_options *options;
    struct event_base *loop;
    struct sharing sharing;
    struct cluster cluster;
    struct store *store; /* NULL if nothing has to last */
    struct {
        char *path; /* NULL if there is none, or its loss has been reported */
        ino_t inode;
    } database;
    struct staging staging;
    struct tokens tokens;
    struct history history;
    struct tally tally;
    char *certificate_sha256; /* of the status listener's, if that is self-signed */
    struct rpc_server *server;
};

/* The clock that jobs' times are on. */
static inline uint64_t master_now_ms(const struct master *master)
{
    return master->cluster.started_ms + (now_ms() - master->cluster.started_at);
}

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
/* state.c: takes the state directory and opens the store; then reads tokens and jobs from it. */
int master_open_state(struct master *master, struct err *err);
int master_load_state(struct master *master, struct err *err);
/* Logs it, once, if the database has been moved, removed or replaced. Writes to it still succeed.
 */
void master_watch_state(struct master *master);
/* service.c */
int master_serve_calls(struct master *master, struct err *err);
/* Fails the call if there is no such job. */
struct cluster_job *job_for(struct rpc_call *call, const char *id);
/* Answers with the piece of a file, and frees it; or, if `rc` is negative, with the error. */
void reply_with_piece(struct rpc_call *call, int rc, struct buf *piece, const struct err *err);
/* status/ */
int master_serve_status(struct master *master, struct err *err);
void on_new_link(struct rpc_call *call);
