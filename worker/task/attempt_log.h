/* An attempt's log is what its container's process writes to standard output and error meanwhile.
 * It goes to the master as it grows, with the job's secrets masked. Losing it fails nothing. */
#pragma once

#include <pthread.h>

#include "monitor/masking.h"
#include "worker/task/task.h"

/* One for a container. Any thread may call these. */
struct attempt_log {
    const char *job;
    struct mask mask;
    bool is_followed;

    pthread_mutex_t lock; /* guards the rest */
    struct rpc_client *master;
    struct id_text attempt; /* empty between attempts */
    bool has_failed;
    uint64_t taken, sent; /* offsets in the process's file, and in the master's */
};

void attempt_log_init(struct attempt_log *log, const struct container_context *context);
/* Starts the thread that sends logs as they grow, once. A container that ends soon needs none. */
void attempt_log_follow(struct attempt_log *log);

void attempt_log_begin(struct attempt_log *log, const struct id_text *attempt);
/* Sends the rest, and puts the log's tail in a failed attempt's result. */
void attempt_log_end(struct attempt_log *log, struct task *task);
