/* What stands behind the `struct weft_task` that a native job is given, on a client or in a task.
 */
#pragma once

#include <weft/job.h>

#include "base/counters.h"
#include "base/settings.h"
#include "base/sink.h"
#include "engine/stream.h"

/* What only a running task can do. */
struct job_host {
    /* Returns NULL after failing the task. */
    struct record_sink *(*named_output)(struct weft_task *task, const char *name);
    void (*show_activity)(struct weft_task *task);
};

/* Set `spec` and `settings`, and the rest as it applies. One thread at a time. */
struct weft_task {
    struct record_sink *out;   /* for weft_emit() */
    struct record_sink *bytes; /* for weft_write() */
    struct groups *groups;
    /* In a secondary sort, the group being reduced, and whether `groups` has moved past it. */
    size_t (*group_size)(struct weft_bytes key);
    struct buf group;
    bool group_ended;

    const Pb__JobSpec *spec;
    const struct settings *settings;
    struct settings *defaults; /* the same, at submission, when they may still change */
    struct weft_job job;       /* as configured */
    const struct job_host *host;
    uint32_t number, count, round;
    uint64_t mapped;    /* by weft_map() */
    uint64_t map_until; /* if not 0, weft_map() says to stop at this count */
    size_t file_cursor;
    /* What the job is working on, if anything, for the report of a crash. */
    const struct weft_record *record;
    const struct weft_range *range;

    struct arena arena;
    struct counters counters;
    struct err err;
};

/* Fills in `task->job`, and refuses a job that is not well formed. */
int job_configure(struct weft_task *task, const struct weft_job *declared, struct err *err);
void job_context_free(struct weft_task *task);

/* Moves to the next key, or in a secondary sort the next group. */
bool job_next_group(struct weft_task *task, struct weft_bytes *key);

static inline weft_map_fn *job_map_for(const struct weft_job *job, uint32_t input)
{
    return input < WEFT_MOST_INPUT_MAPS && job->input_maps[input] ? job->input_maps[input]
                                                                  : job->map;
}

static inline struct weft_bytes bytes_of_slice(struct slice slice)
{
    return (struct weft_bytes){ slice.data, slice.size };
}

static inline struct slice slice_of_bytes(struct weft_bytes bytes)
{
    return (struct slice){ bytes.data, bytes.size };
}
