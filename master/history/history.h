/* What the master keeps of jobs for people to look at, while they run and for a time after: a row
 * in the store, and the directory STATE/history/JOB. Its files are not synced. */
#pragma once

#include "base/ids.h"
#include "master/store.h"
#include "net/rpc_server.h"
#include "proto/master.pb-c.h"

/* The number in a name is the file's format. */
#define TIMELINE_FILE "timeline_1" /* Attempts, as engine/message_log.h */
#define SETTINGS_FILE "settings_1" /* a JobSettings */

struct master;
struct cluster_job;

/* What is in memory of a job that has not ended, or of a private cluster's job. */
struct trail {
    struct id_text job;
    uint64_t bytes; /* of its directory */
    uint64_t timeline_size;
    /* A private cluster holds these two files here: a directory would slow down a tiny job. */
    struct buf timeline, settings;

    /* Of the AppMaster that was last heard from. */
    uint32_t epoch;
    uint64_t ended, sent_ms;
    uint64_t clock_offset; /* from its clock to the master's */
    Pb__Attempts *news;    /* its latest, for the running attempts; or NULL */
    struct arena arena;    /* holds `news` */
};

struct retention {
    uint64_t jobs, bytes;
    double days;
};

struct history {
    char *dir;
    struct retention limits;
    VEC(struct trail *) trails;
    struct store_extent extent;
};

/* files.c */

/* Made if need be, from the files that an earlier master left. */
struct trail *trail_of(struct master *master, const char *job) NEVER_NULL;
struct trail *trail_find(const struct master *master, const char *job); /* or NULL */
/* Refuses what would crowd out the master's state, or other jobs' history. */
int trail_write(const struct master *master, struct trail *trail, const char *name, uint64_t offset,
                struct slice bytes, bool is_vital, struct err *err);
/* Of the timeline or the settings. Appends up to `limit` bytes, and none if there is no such file.
 */
void trail_read(const struct master *master, const char *job, const char *name, uint64_t offset,
                size_t limit, struct buf *out);
uint64_t history_file_size(const struct master *master, const char *job, const char *name);
/* Call before a job's end is stored. Returns the size of its directory. */
uint64_t history_close_job(struct master *master, const Pb__JobRecord *record);
Pb__JobSettings *history_settings(const struct master *master, const Pb__JobRecord *record,
                                  struct arena *arena, struct err *err);
uint64_t master_free_bytes(const struct master *master);
void on_list_history(struct rpc_call *call);
void on_read_history(struct rpc_call *call);
void on_get_settings(struct rpc_call *call);

/* logs.c */

/* Adds what the log lacks of `tail`, which is its end. */
void log_complete(const struct master *master, struct trail *trail, const char *attempt,
                  struct slice tail);
void on_save_log(struct rpc_call *call);

/* timeline.c */

void timeline_recover(const struct master *master, struct trail *trail);
/* Ignores what it has had before, and news from an AppMaster that has been replaced. Takes NULL. */
void timeline_take(struct master *master, const struct cluster_job *job, const Pb__Attempts *news);
/* Its AppMaster is gone, so the attempts that were running are over. Accepts NULL. */
void timeline_interrupt(struct master *master, struct trail *trail);
/* Fails with ERR_INVALID for a cursor that no reply gave. Borrows the running attempts. */
Pb__Timeline *timeline_read(const struct master *master, const Pb__JobRecord *record,
                            uint64_t cursor, struct arena *arena, struct err *err);
void on_save_attempts(struct rpc_call *call);
void on_get_timeline(struct rpc_call *call);

/* jobs.c */

/* Zeroed, it keeps every job. */
struct job_filter {
    const struct caller *viewer;
    unsigned states; /* bits, by JobState */
    const char *user, *queue, *name, *text;
    uint64_t submitted_from, submitted_before, ended_from, ended_before;
};

struct job_page {
    uint64_t offset, limit;
    bool counts;    /* otherwise the search stops when the page is full */
    uint64_t total; /* set if it counts */
};

int master_restore_active_jobs(struct master *master, struct err *err);
/* Like cluster_find_job(), but brings back an ended job until the next tick. Fails with
 * ERR_NOT_FOUND only if there is no such job, and not if its record cannot be read. */
struct cluster_job *master_find_job(struct master *master, const char *id, struct err *err);
/* Jobs that have not ended, newest first; then the others, the last to end first. */
Pb__JobList *master_list_jobs(const struct master *master, const struct job_filter *filter,
                              struct job_page *page, struct arena *arena, struct err *err);
void job_list_sort_oldest_first(Pb__JobList *list);
void on_list_jobs(struct rpc_call *call);

/* retention.c */

int history_open(struct master *master, struct err *err);
/* Call several times a second. */
void history_enforce_limits(struct master *master);
/* Removes directories that belong to no job. */
void history_sweep(struct master *master);
