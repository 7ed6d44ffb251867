/* What the threads of a shuffle share. */
#pragma once

#include <pthread.h>

#include "worker/task/core/fetch.h"
#include "worker/task/shuffle.h"

struct shuffle {
    struct task *task;
    const struct codec *codec;
    atomic_uint files_made;
    int cancel_fd; /* readable once `done`, which ends the calls that are still out */

    /* The lock guards all from here on, and the task's counters, result and links to workers. */
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct fetch_plan plan;
    VEC(pthread_t) threads;
    size_t idle_threads;
    uint64_t unannounced_bytes; /* copied since the threads were last woken */
    bool done;
    struct err err; /* the first that is this reducer's own */

    /* The final merge. */
    segment_list inputs;
    struct merger *merger;
};

/* Each is called without the lock. */
void shuffle_lock(struct shuffle *shuffle);
/* Wakes the other threads, as something may have changed. */
void shuffle_unlock(struct shuffle *shuffle);
void shuffle_unlock_quietly(struct shuffle *shuffle);
/* Returns the path of a new scratch file, to free. */
char *shuffle_new_path(struct shuffle *shuffle) NEVER_NULL;
/* Frees a segment, and removes its file unless that is a map's. */
void shuffle_drop_segment(const struct shuffle *shuffle, const struct segment *segment);

/* copy.c */
void shuffle_list(struct shuffle *shuffle, const struct fetch_work *work, struct arena *arena);
/* Fails only for this reducer's own errors; those of maps go to the plan. */
int shuffle_fetch(struct shuffle *shuffle, const struct fetch_work *work, struct err *err);
