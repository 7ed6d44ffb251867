/* A job works with its submitter's access to S3, which travels as a staged file of its own. */
#pragma once

#include "client/session.h"
#include "proto/job.pb-c.h"

/* Uploads it and names it in the submission, if the job has a use for it. */
int s3_access_stage(struct session *session, const Pb__JobSpec *spec, Pb__Submission *submission,
                    struct err *err);
