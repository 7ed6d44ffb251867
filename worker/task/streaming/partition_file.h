/* The keys at which TotalOrderPartitioner starts new parts, from a staged SequenceFile. */
#pragma once

#include "worker/task/streaming/order.h"
#include "worker/task/task.h"

/* Returns them as the engine sees keys, in the task's arena, or NULL. */
const struct slice *partition_file_read(const struct task *task, const struct key_order *order,
                                        struct err *err);
