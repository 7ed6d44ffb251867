/* What the files of the AppMaster's core share. */
#pragma once

#include "worker/appmaster/core/job.h"

#define MAP PB__TASK_KIND__MAP
#define REDUCE PB__TASK_KIND__REDUCE
#define SAMPLE PB__TASK_KIND__SAMPLE

static inline uint32_t phase_pending(const struct phase *phase)
{
    return phase->count - phase->running - phase->done;
}

/* The phase that writes the output. */
static inline Pb__TaskKind last_phase(const struct job *job)
{
    return job->phases[REDUCE].count ? REDUCE : MAP;
}

/* job.c */
void job_fail(struct job *job, const char *format, ...) PRINTF_LIKE(2);

/* attempts.c. Each of the three endings leaves the slot idle. */
void attempt_start(struct job *job, struct slot *slot, Pb__TaskKind kind);
void attempt_succeed(struct job *job, struct slot *slot, const Pb__TaskResult *result);
void attempt_fail(struct job *job, struct slot *slot, enum err_kind kind, const char *cause,
                  struct slice log_tail);
/* For an attempt that did nothing wrong: it does not use up the task's retries. */
void attempt_abandon(struct job *job, struct slot *slot);
/* Runs the map again, if that attempt is still its winner. `cause` charges it a failure. */
void map_output_lost(struct job *job, struct attempt_id map, const char *cause);

/* placement.c */
void slot_release(struct job *job, struct slot *slot);
/* Fills idle slots, and works out what to ask of the master. Ends every event. */
void place_tasks(struct job *job);
