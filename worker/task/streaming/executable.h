/* Finds the program of a command on this worker, and works out why it could not start. */
#pragma once

#include "base/process.h"
#include "worker/task/task.h"

/* Fills in the path and arguments of `request`, whose directory and environment are set. They live
 * in the task's arena. Fails with ERR_INVALID. */
int executable_find(struct spawn_request *request, char **words, const struct task *task,
                    struct err *err);
