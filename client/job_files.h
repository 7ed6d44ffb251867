/* What is known of a job: from its master, or with no master named, from the record that a private
 * cluster leaves of a failure. Those records are in $XDG_STATE_HOME/weft/failures. */
#pragma once

#include "client/session.h"
#include "proto/master.pb-c.h"
#include "proto/monitor.pb-c.h"

/* Results are in the session's arena. */
Pb__JobStatus *job_files_status(struct session *session, const char *job, struct err *err);
Pb__JobSettings *job_files_settings(struct session *session, const char *job, struct err *err);
/* The names of its logs and kept files, ended by NULL. */
char **job_files_list(struct session *session, const char *job, struct err *err);
/* Appends a whole file. */
int job_files_read(struct session *session, const char *job, const char *name, struct buf *out,
                   struct err *err);
/* Appends the rest of a log. */
int job_files_read_from(struct session *session, const char *job, const char *name, uint64_t offset,
                        struct buf *out, struct err *err);
/* Appends a log's last `size` bytes, which are at most RPC_CHUNK_BYTES, and any added meanwhile. */
int job_files_read_end(struct session *session, const char *job, const char *name, size_t size,
                       struct buf *out, struct err *err);
/* `piece` starts at `cursor`, and lasts for the call. */
typedef int timeline_visit_fn(void *context, const Pb__Timeline *piece, uint64_t cursor,
                              struct err *err);
/* Visits what its timeline has from `cursor` on: one piece at least, unless it fails. */
int job_files_timeline(struct session *session, const char *job, uint64_t cursor,
                       timeline_visit_fn *visit, void *context, struct err *err);

/* Copies what replaying and reporting a failure need from a private cluster that is about to stop.
 */
int job_files_record_failure(struct session *session, const Pb__JobStatus *status, struct err *err);
