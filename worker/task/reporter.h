/* The thread that tells the AppMaster how a container's task is doing, and that it is alive. It
 * reports a task that hangs, and ends the process when the AppMaster has no more use for it. */
#pragma once

#include <pthread.h>

#include "worker/task/attempt_log.h"

struct reporter {
    const struct container_context *context;
    const struct rpc_peer *app_master;
    struct attempt_log *log;
    struct task_pulse pulse;

    pthread_mutex_t lock; /* guards the next two */
    bool busy;
    struct attempt_id attempt;
};

/* Borrows all of these for as long as the process lasts. */
void reporter_start(struct reporter *reporter, const struct container_context *context,
                    const struct rpc_peer *app_master, struct attempt_log *log);
/* `attempt` is about to start; NULL says that it is over. */
void reporter_watch(struct reporter *reporter, const struct attempt_id *attempt);
