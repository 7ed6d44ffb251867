/* A worker's scratch directories. What it writes goes in ROOT/JOB, where ROOT is DIR/weft-jobs. */
#pragma once

#include "base/arena.h"

/* Constant once open, so any thread may read it. */
struct disks {
    char **roots;
    size_t count;
};

/* Takes the directories (ended by NULL) for this process, and clears away the processes and files
 * that a killed worker left. One that cannot be used is left out, unless that leaves none. */
int disks_open(struct disks *disks, const char *const *dirs, struct err *err);
/* Removes all jobs' files. */
int disks_clear(const struct disks *disks, struct err *err);
/* The job's directory on each disk. They may not exist. */
char **disks_job_dirs(const struct disks *disks, const char *job, struct arena *arena);
