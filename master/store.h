/* The master's durable state, in SQLite. A write has reached the disk when it returns. */
#pragma once

#include "base/err.h"
#include "proto/access.pb-c.h"
#include "proto/job.pb-c.h"

struct store;

/* Opens or creates the database. Refuses one that a newer weft wrote. */
struct store *store_open(const char *path, struct err *err);
void store_close(struct store *store); /* accepts NULL */

/* Records this master's start. Raises `*started_ms` past every earlier start if the clock has gone
 * back, so that ids are never reused. */
int store_record_start(struct store *store, uint64_t *started_ms, struct err *err);
int store_save_job(struct store *store, const Pb__JobRecord *record, struct err *err);
/* In order of submission. Each record is valid only during its call. */
int store_load_jobs(struct store *store, void (*take)(void *context, const Pb__JobRecord *record),
                    void *context, struct err *err);

int store_save_token(struct store *store, const Pb__TokenRecord *record, struct err *err);
/* Each record is valid only during its call. */
int store_load_tokens(struct store *store,
                      void (*take)(void *context, const Pb__TokenRecord *record), void *context,
                      struct err *err);
