/* A master and a worker for one job, run as the caller in a directory that only the caller can
 * enter.
 *
 * A keeper process is their parent. When the client ends, however it ends, the keeper kills every
 * process below it and removes the directory and the job's staging place. */
#pragma once

#include <sys/types.h>

#include "client/session.h"
#include "net/daemons.h"
#include "proto/job.pb-c.h"

/* Zeroed, it is not running. */
struct private_cluster {
    pid_t keeper;
    int lifeline; /* the keeper waits for this pipe to close */
    const char *dir, *staging;
};

/* Call before starting any thread. Points the session at the new cluster. */
int private_cluster_start(struct private_cluster *cluster, struct session *session,
                          const struct daemons *daemons, Pb__Submission *job, struct err *err);
/* Names the staging place, before it is made. Borrows the name. */
void private_cluster_will_stage(struct private_cluster *cluster, const char *staging);
/* Returns when nothing of the cluster is left. */
void private_cluster_stop(struct private_cluster *cluster);

/* Makes a scratch directory that only the caller can enter. Its path is in the session's arena. */
char *private_directory(struct session *session, struct err *err);
/* Makes tasks small enough for this host, where the user has not sized them. A built-in job
 * adapts to its memory, so its tasks shrink until there is one for each core. */
void private_cluster_fit_tasks(struct settings *settings, const char *program);
