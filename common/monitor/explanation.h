/* Where a job's tasks spent their time. */
#pragma once

#include <jansson.h>

#include "proto/job.pb-c.h"

struct phase_time {
    const char *name;
    int64_t ms;
};

struct phase_times {
    struct phase_time phases[5];
    int64_t total_ms;
};

/* Summed over finished tasks. A spill in the background overlaps the map, and counts only for as
 * long as the map waited for it. */
struct phase_times phase_times_of(const Pb__JobRecord *record);
/* Those and the findings, as a new reference. */
json_t *explain_json(const Pb__JobRecord *record);
