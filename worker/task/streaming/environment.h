/* The environment of an attempt's commands: the worker's, then the job's settings and the task's
 * own facts under Hadoop's names, then the variables that the job sets. */
#pragma once

#include "worker/task/streaming/workspace.h"

/* It lives in the task's arena, and ends with NULL. */
char **environment_make(const struct task *task, const struct workspace *workspace) NEVER_NULL;
const char *environment_find(char *const *environment, const char *name); /* or NULL */
