/* A job written against weft/job.h, as a task's program. */
#pragma once

#include "format/output_part.h"
#include "job/context.h"
#include "worker/task/program.h"

/* Passes records through the job's own `write` on their way to a part file. */
struct formatting_sink {
    struct record_sink sink;
    struct weft_task *job_task;
    struct record_sink *file;
};

struct named_output {
    const char *name;
    struct output_part part;
    struct formatting_sink formatting;
    struct record_sink *sink;
};

struct native_program {
    struct program program;
    struct combiner combiner;
    struct task *task;
    struct weft_task main, combining; /* the second is for the spill thread */
    bool writes_output;
    struct formatting_sink formatting;
    VEC(struct named_output *) named_outputs;
};

/* outputs.c */

/* Where weft_emit() should put what is bound for `file`. */
struct record_sink *native_output_sink(struct native_program *native,
                                       struct formatting_sink *formatting,
                                       struct record_sink *file);
struct record_sink *native_named_output(struct weft_task *job_task, const char *name);
/* Keeps the files if `rc`, the outcome of the attempt so far, is 0. Returns the outcome of both. */
int native_close_outputs(struct native_program *native, int rc, struct err *err);

/* crash.c: a fatal signal prints where the job was, in its input and in its code. */

void crash_reports_start(void);
/* Borrows the task that this thread works on, until the next call. Returns the one before. */
const struct weft_task *crash_report_task(const struct weft_task *task);
