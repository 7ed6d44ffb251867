/* The states of jobs and workers, and how far a job has come. */
#pragma once

#include <stdbool.h>

#include "base/arena.h"
#include "proto/master.pb-c.h"

const char *enum_name(const ProtobufCEnumDescriptor *descriptor, int number);
const char *job_state_name(Pb__JobState state);
const char *node_state_name(Pb__NodeState state);

#define JOB_STATES (PB__JOB_STATE__KILLED + 1)
/* Bits, by JobState. */
#define ENDED_STATES                                                                               \
    (1U << PB__JOB_STATE__SUCCEEDED | 1U << PB__JOB_STATE__FAILED | 1U << PB__JOB_STATE__KILLED)

static inline bool job_state_is_final(Pb__JobState state)
{
    return state == PB__JOB_STATE__SUCCEEDED || state == PB__JOB_STATE__FAILED ||
           state == PB__JOB_STATE__KILLED;
}

/* A job's own processes report shares, so one may be anything, even NaN. */
double share_within_one(double share);
/* From 0 to 1. `report` may be NULL. */
double job_progress(const Pb__JobReport *report);
/* What a list shows: no files, counters, failures or findings. Borrows from `record`. */
Pb__JobRecord *job_record_brief(const Pb__JobRecord *record, struct arena *arena) NEVER_NULL;
