/* The three kinds of process on a worker's host. */
#pragma once

#include "net/daemons.h"

/* The worker itself: heartbeats, containers and the shuffle server. */
int worker_run(const struct worker_options *options, struct err *err);
/* A worker starts these two, as `weft appmaster` and `weft task`. */
int app_master_run(struct err *err);
int task_container_run(struct err *err);
