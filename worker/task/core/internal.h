/* What the files of a reducer's core share. */
#pragma once

#include "worker/task/core/fetch.h"

/* fetch.c */
void make_ready(struct fetch_plan *plan, uint32_t map);
/* Ends a piece of work that had the host busy. */
void release_host(struct fetch_plan *plan, uint32_t host);
void rest_host(struct fetch_host *host, uint64_t now);

/* news.c */
Pb__GetMapOutputs *ask_for_news(const struct fetch_plan *plan, uint64_t from, struct arena *arena);
/* For a host with runs. */
void choose_run(struct fetch_plan *plan, struct fetch_work *work, struct arena *arena);

/* memory.c */
void keep_segment(struct fetch_plan *plan, const struct segment *segment);
/* Fills in `work` and returns true if a merge should start. */
bool choose_merge(struct fetch_plan *plan, struct fetch_work *work);
