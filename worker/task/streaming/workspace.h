/* The directories in which one attempt's commands run. */
#pragma once

#include "worker/task/task.h"

/* The paths live in the task's arena. A zeroed one has nothing to remove. */
struct workspace {
    const char *directory; /* has a link to each staged file and unpacked archive */
    const char *temporary;
};

/* Unpacks the job's archives, unless another task on this worker has. Remove the workspace after a
 * failure too. */
int workspace_create(struct workspace *workspace, const struct task *task, struct err *err);
void workspace_remove(const struct workspace *workspace);

/* Where the job's staged file `name` is on this worker. */
char *workspace_staged_path(const struct task *task, const char *name) NEVER_NULL;
