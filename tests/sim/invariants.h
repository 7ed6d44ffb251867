/* What must hold whatever the faults. Each check ends the program if it does not. */
#pragma once

#include "tests/sim/world.h"

/* A map's share of the job's counter, which shows which versions were counted. */
static inline int64_t records_of_map(uint32_t map, uint32_t version)
{
    return (int64_t)version << 2 * map;
}

/* After each event of a core. */
void check_cluster(const struct cluster *cluster);
void check_job_core(const struct job *job);

/* Before the thing happens. */
void check_app_master_start(struct sim_job *job, uint32_t epoch);
void check_record(const struct sim_job *job, const Pb__JobRecord *record);
void check_publishing(const struct sim_job *job, uint32_t epoch);
void check_discarding(const struct sim_job *job);

/* What is still there, or NULL once all jobs have ended and given everything back. */
const char *find_leftover(void);
/* Then: that the job failed only for a reason, and counted what it published. */
void check_outcome(const struct sim_job *job);
