/* The staging place beside a job's output, which the client makes and the job's account uses. */
#pragma once

#include "client/session.h"
#include "proto/job.pb-c.h"

/* Sets `staging` from the submission's job, output and account. Changes nothing outside it. */
void staging_place_name(Pb__Submission *submission, struct arena *arena);
int staging_place_create(const Pb__Submission *submission, struct err *err);
/* For when the job has ended or was never taken. Leaves a user's job alone unless the session is
 * that user's, as the path is whatever the user chose. */
void staging_place_discard(const struct session *session, const Pb__Submission *submission);
/* For a client that will not see the job end. If the job cannot remove all of the place, starts a
 * process that waits to remove the rest. */
void staging_place_detach(const Pb__Submission *submission);
/* Whether part of the place is the client's, so that even a job that succeeds may leave it. */
bool staging_place_is_lent(const Pb__Submission *submission);
