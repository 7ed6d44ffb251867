/* Asks a native job what each of its steps is like, as an AppMaster never runs a job's code. */
#pragma once

#include <weft/job.h>

#include "client/session.h"
#include "proto/job.pb-c.h"

/* `spec` has the job's program, options and inputs. Completes it, and makes the session's settings
 * those of the first step. */
int job_steps_describe(Pb__JobSpec *spec, const struct weft_job *job, struct session *session,
                       struct err *err);
