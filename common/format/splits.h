/* Cuts a job's input into splits, one for each map, and chooses the number of reducers. */
#pragma once

#include "base/arena.h"
#include "base/settings.h"
#include "proto/job.pb-c.h"

#define SPLITS_MAX 2000000

struct job_plan {
    Pb__Split **splits;
    size_t n_splits;
    uint32_t *largest_first; /* their indexes, in the order in which maps should start */
    uint32_t reduces;
    /* Ranges from all over the input, if the job needs a sample. Those of files that cannot be cut
     * finely are long: read only their first records. */
    Pb__Split *sample;
};

/* The plan lives in `arena` and borrows from `spec`. Under Hadoop's rules it does not depend on
 * `cluster_slots`. N-line input is read here, and no other. */
int job_plan_make(struct job_plan *plan, const Pb__JobSpec *spec, const struct settings *settings,
                  uint32_t cluster_slots, struct arena *arena, struct err *err);

uint64_t job_input_bytes(const Pb__JobSpec *spec);

/* For a sample whose ranges, being shorter than its records, held too few. Lengthens them, unless
 * that would read more than an eighth of the input. */
bool sample_widen(Pb__Split *sample, const Pb__JobSpec *spec);

/* For submission: a sentence that names the inputs which are larger than a split should be but
 * cannot be cut, or NULL if there are none. Reads no file. */
char *job_plan_unsplittable_note(const Pb__JobSpec *spec, const struct settings *settings,
                                 struct arena *arena);
