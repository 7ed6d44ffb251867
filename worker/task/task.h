/* One attempt at a task, running in a container's process. */
#pragma once

#include <stdatomic.h>

#include "base/counters.h"
#include "base/ids.h"
#include "engine/collector.h"
#include "worker/container.h"
#include "worker/task/copy_memory.h"
#include "worker/task/kept_links.h"
#include "worker/task/local_outputs.h"

/* Written by any thread of a task, and read by the one that reports to the AppMaster. */
struct task_pulse {
    _Atomic float progress;      /* 0 to 1 */
    atomic_uint activity;        /* keeps changing unless the task hangs */
    _Atomic uint64_t needs_from; /* as in Progress */
};

struct task {
    const struct container_context *context;
    const struct settings *settings;
    const struct rpc_peer *app_master;
    const Pb__Assignment *assignment;
    const struct slice *boundaries; /* of the partitions, if they are ranges */
    struct collector_memory *collector_memory;
    struct copy_memory *copy_memory;
    struct kept_links *links;
    struct local_outputs *local_outputs;
    struct attempt_id id;
    struct id_text name;

    struct arena *arena; /* lasts until the result is delivered */
    struct counters counters;
    struct slice heavy_key; /* a reducer's, as in Counters */
    uint64_t heavy_key_records;
    Pb__TaskResult *result; /* in the arena, for what only some kinds of task report */
    struct task_pulse *pulse;
};

static inline void task_show_activity(const struct task *task)
{
    atomic_fetch_add_explicit(&task->pulse->activity, 1, memory_order_relaxed);
}

/* Counts as activity too. */
static inline void task_show_progress(const struct task *task, double share)
{
    atomic_store_explicit(&task->pulse->progress, (float)share, memory_order_relaxed);
    task_show_activity(task);
}

/* weft's own buffers keep to half of the task's memory. */
uint64_t task_buffer_bytes(const struct task *task);
struct merge_limits task_merge_limits(const struct task *task);

/* Runs the attempt and fills in its result. */
void task_run(struct task *task);
