/* A cluster's jobs, for `mapred job` and `yarn`. With no master named there is no job to list, and
 * only the records of failures on private clusters to ask about. Results are in the session's
 * arena. */
#pragma once

#include "base/ids.h"
#include "client/session.h"
#include "proto/master.pb-c.h"

const Pb__JobList *jobs_list(struct session *session, struct err *err);
/* Both take a job's id or its application's. */
const Pb__JobStatus *jobs_find(struct session *session, const char *id, struct err *err);
/* Waits for the end. Returns its final status, which need not be KILLED. */
const Pb__JobStatus *jobs_kill(struct session *session, const char *id, const char *cause,
                               struct err *err);
