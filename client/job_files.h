/* What is known of a job: from its master, or with no master named, from the record that a private
 * cluster leaves of a failure. Those records are in $XDG_STATE_HOME/weft/failures. */
#pragma once

#include "client/session.h"
#include "proto/master.pb-c.h"

/* Results are in the session's arena. */
Pb__JobStatus *job_files_status(struct session *session, const char *job, struct err *err);
/* The names of its logs and kept files, ended by NULL. */
char **job_files_list(struct session *session, const char *job, struct err *err);
/* Appends a whole file. */
int job_files_read(struct session *session, const char *job, const char *name, struct buf *out,
                   struct err *err);

/* Copies what replaying a failure needs from a private cluster that is about to stop. */
int job_files_record_failure(struct session *session, const Pb__JobStatus *status, struct err *err);
