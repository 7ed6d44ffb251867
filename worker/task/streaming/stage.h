/* The mapper, combiner or reducer of one attempt, whether it is a command or a class.
 * The stages of an attempt share nothing that changes, so each may run on a thread of its own. */
#pragma once

#include "worker/task/input.h"
#include "worker/task/streaming/child.h"

struct stage {
    struct task *task;
    enum step_kind kind;
    const struct step *step;
    struct class_call call; /* its `in` holds for a command too */
    struct record_types emits;

    struct spawn_request request;
    struct reporter reporter;
    int64_t unread_inputs, files_of_no_text;
};

/* Describes the stage. A zeroed stage, too, may be closed. */
void stage_init(struct stage *stage, struct task *task, const struct streaming_job *job,
                enum step_kind kind, struct record_types reads);
/* Finds the program of a stage that is a command. Call it on the task's own thread. */
int stage_prepare(struct stage *stage, const char *directory, char **environment, struct err *err);
/* Both stop once `out_err`, the error of the sink behind `out`, is set. */
int stage_map(struct stage *stage, struct task_input *in, struct record_sink *out,
              const struct err *out_err, struct err *err);
int stage_reduce(struct stage *stage, struct groups *in, struct record_sink *out,
                 const struct err *out_err, struct err *err);
/* Adds the stage's counters to `counters`, unless that is NULL. */
void stage_close(struct stage *stage, struct counters *counters);
