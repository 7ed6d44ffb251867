/* What has happened since the master started, for metrics. */
#pragma once

#include "base/job_status.h"
#include "proto/monitor.pb-c.h"

#define DURATION_BOUNDS 8
extern const double duration_bounds_s[DURATION_BOUNDS];

struct tally {
    uint64_t changes; /* of anything that the status listener shows */
    uint64_t workers_lost, app_masters_lost;
    uint64_t jobs_ended[JOB_STATES];
    uint64_t jobs_within[DURATION_BOUNDS], job_ms;
    uint64_t attempts[PB__TASK_KIND__SAMPLE + 1][PB__ATTEMPT__STATE__KILLED + 1];
    uint64_t input_bytes, shuffle_bytes;
};

void tally_job(struct tally *tally, const Pb__JobRecord *ended);
void tally_attempt(struct tally *tally, const Pb__Attempt *ended);
uint64_t tally_all_jobs(const struct tally *tally);
