/* The part file of a reducer, or of a map in a job without reducers. */
#pragma once

#include "format/output_part.h"
#include "worker/task/task.h"

int task_output_open(struct task *task, struct record_types types, struct output_part *part,
                     struct err *err);
/* Keeps the part if `rc`, the outcome of writing it, is 0. Returns the outcome of both. */
int task_output_close(struct task *task, struct output_part *part, int rc, struct err *err);
