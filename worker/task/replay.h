/* A replay is the failed job again, in which only the one task, and those that feed it, do work. */
#pragma once

#include "worker/task/task.h"

/* If the task has no part in the job's replay, finishes it with no output and returns true. */
bool replay_passes_over(struct task *task);
