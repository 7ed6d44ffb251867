/* What the files of a reducer's core share. */
#pragma once

#include "worker/task/core/fetch.h"

/* memory.c */
void keep_segment(struct fetch_plan *plan, const struct segment *segment);
/* Fills in `work` and returns true if a merge should start. */
bool choose_merge(struct fetch_plan *plan, struct fetch_work *work);
