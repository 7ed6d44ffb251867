/* Jobs of several steps. Each step, and each round of a repeated one, is run like a whole job by an
 * AppMaster of its own. Its input is what the AppMaster before it gathered, and only the last
 * gathering is published. */
#pragma once

#include "base/arena.h"
#include "proto/job.pb-c.h"

/* The description of the step at `position`, which is NULL at the start. Borrows from `whole`. */
const Pb__JobSpec *step_spec(const Pb__JobSpec *whole, const Pb__StepPosition *position,
                             struct arena *arena, struct err *err);
/* Fails if the step must not run: its input is gone, or it does not seem to end. */
int step_check(const Pb__JobSpec *step, const Pb__StepPosition *position, struct err *err);
/* Such a step may still repeat. */
bool step_is_last(const Pb__JobSpec *step, const Pb__StepPosition *position);
/* Whether another step or round may read what this one writes. */
bool step_may_be_followed(const Pb__JobSpec *step, const Pb__StepPosition *position);
/* Where the job goes on once that step is done with these counters, or NULL if it is over.
 * Counts a step that asks for more rounds than it may have. */
Pb__StepPosition *step_after(const Pb__JobSpec *step, const Pb__StepPosition *position,
                             Pb__Counters *counters, struct arena *arena);
/* Removes from a scratch directory the map output of the steps before `position`. */
void step_forget_map_outputs(const char *dir, const Pb__StepPosition *position);
