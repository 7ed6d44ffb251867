/* Ctrl-C, SIGTERM and SIGHUP in a command that is running a job. The first kills the job, and the
 * command goes on to see it end. The second ends the command at once. */
#pragma once

#include "client/session.h"

/* Holds those signals back. Call before anything is made that would have to be removed. */
void interrupt_hold(void);
/* The signal that has arrived, or 0. */
int interrupt_received(void);
/* From now on a signal kills this job, also one that was held back. */
void interrupt_kills_job(const struct session *session, const char *job);
