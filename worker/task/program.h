/* The job's own code, as a task sees it: a native job, or a streaming job's commands. */
#pragma once

#include "worker/task/input.h"
#include "worker/task/task.h"

struct program {
    /* Each reads until its input ends or a sink reports an error. They return only their own
     * errors: the caller looks at those of the streams and sinks. */
    int (*map)(struct program *program, struct task_input *in, struct record_sink *out,
               struct err *err);
    int (*reduce)(struct program *program, struct groups *in, struct record_sink *out,
                  struct err *err);
    /* Adds the program's counters to the task's, and frees it. */
    void (*close)(struct program *program);
    struct combiner *combiner; /* or NULL */
    /* Optional, as in struct partitioning; its context is the program. */
    uint32_t (*partition)(void *program, struct slice key, struct slice value, uint32_t count);
    /* Optional: how much of a key must go to one reducer as a whole, when reducers have ranges. */
    size_t (*group_size)(const struct program *program, struct slice key);
    const struct slice *boundaries; /* optional: in place of those from a sample */
    struct record_types output;     /* of the records that reach the task's part file */
};

struct program *native_program_open(struct task *task, struct err *err);
struct program *streaming_program_open(struct task *task, struct err *err);

int map_task_run(struct task *task, struct program *program, struct err *err);
int sample_task_run(struct task *task, struct program *program, struct err *err);
int reduce_task_run(struct task *task, struct program *program, struct err *err);
