/* The master's durable state, in SQLite. A write has reached the disk when it returns. */
#pragma once

#include "base/err.h"
#include "base/slice.h"
#include "proto/access.pb-c.h"
#include "proto/job.pb-c.h"

struct store;

/* Opens or creates the database. Refuses one that a newer weft wrote or that is damaged, and leaves
 * that as it was. */
struct store *store_open(const char *path, struct err *err);
/* The same where there has been one, so that an empty one is refused too. */
struct store *store_reopen(const char *path, struct err *err);
void store_close(struct store *store); /* accepts NULL */

/* Records this master's start. Raises `*started_ms` past every earlier start if the clock has gone
 * back, so that ids are never reused. */
int store_record_start(struct store *store, uint64_t *started_ms, struct err *err);

/* What lists of jobs are filtered by. Borrowed. */
struct job_facts {
    const char *id, *user, *queue, *name;
    Pb__JobState state;
    uint64_t submitted_ms, ended_ms;
};

/* Of the jobs that have ended. */
struct store_extent {
    uint64_t jobs, bytes;
    uint64_t oldest_ms; /* when the first ended, or earlier */
};

/* What each is given is valid only during its call. */
typedef void record_fn(void *context, const void *record); /* a JobRecord, or a TokenRecord */
/* `brief` is a packed job_record_brief(). Returns whether to go on. */
typedef bool ended_job_fn(void *context, const struct job_facts *job, struct slice brief);
typedef bool drop_job_fn(void *context, const char *job, uint64_t ended_ms, uint64_t bytes);

struct job_facts job_facts_of(const Pb__JobRecord *record);
int store_save_job(struct store *store, const Pb__JobRecord *record, struct err *err);
/* Saves a job's last record, and adds the job and its files to `extent`. */
int store_end_job(struct store *store, const Pb__JobRecord *record, uint64_t file_bytes,
                  struct store_extent *extent, struct err *err);
/* In order of submission. */
int store_load_active_jobs(struct store *store, record_fn *take, void *context, struct err *err);
/* An unknown id is no error. */
int store_load_job(struct store *store, const char *id, record_fn *take, void *context,
                   struct err *err);
/* False also if that cannot be told. */
bool store_lacks_job(struct store *store, const char *id);
int store_measure(struct store *store, struct store_extent *extent, struct err *err);
/* The last to end first. With an `owner`, only the jobs that this user's token submitted. */
int store_scan_ended(struct store *store, const char *owner, ended_job_fn *visit, void *context,
                     struct err *err);
/* Deletes ended jobs, the first to end first, until one is to stay. */
int store_drop_oldest(struct store *store, drop_job_fn *should_drop, void *context,
                      struct err *err);

int store_save_token(struct store *store, const Pb__TokenRecord *record, struct err *err);
int store_load_tokens(struct store *store, record_fn *take, void *context, struct err *err);
