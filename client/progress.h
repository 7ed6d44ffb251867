/* The ways of telling how a job is going. A new way is a file with a `struct progress_style`. */
#pragma once

#include "client/session.h"
#include "proto/master.pb-c.h"

struct progress;

/* Any of the functions may be NULL. All write to standard error. */
struct progress_style {
    size_t state_size;
    void (*begin)(struct progress *progress);
    /* At each change, and at least once a second, until the job is over. */
    void (*update)(struct progress *progress, const Pb__JobStatus *status);
    /* `status` is the last one, or NULL if the master can no longer be reached. */
    void (*end)(struct progress *progress, const Pb__JobStatus *status);
    bool tells_outcome; /* `end` says it all, so weft's counters and report are left out */
};

/* One job being followed. */
struct progress {
    struct session *session;
    const char *job;
    uint64_t began_at, now;  /* by now_ms() */
    const char *waiting_for; /* the status's, once the job has waited long enough to say so */
    void *state;             /* `state_size` bytes, zeroed at first */
};

extern const struct progress_style progress_quiet;
/* A line a second at most. */
extern const struct progress_style progress_lines;
/* One line, redrawn, and erased at the end. Only for a terminal. */
extern const struct progress_style progress_bar;

/* Names the job, unless it is on a private cluster, where its id is of no use yet. */
void progress_announce(struct progress *progress);
