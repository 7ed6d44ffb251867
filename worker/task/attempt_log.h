/* An attempt's log is what its container's process writes to standard output and error meanwhile.
 */
#pragma once

#include "worker/task/task.h"

void attempt_log_begin(void);
/* Puts the log's tail in a failed attempt's result, and sends the log to the master. Losing it does
 * not fail the attempt. */
void attempt_log_end(struct task *task, struct rpc_client *master);
