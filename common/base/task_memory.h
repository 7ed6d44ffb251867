/* How a task's memory is shared out. weft's buffers keep to half of it; the rest is the job's. */
#pragma once

#include "base/settings.h"
#include "proto/job.pb-c.h"

uint32_t task_memory_mb(const struct settings *settings, Pb__TaskKind kind);
uint32_t task_cores(const struct settings *settings, Pb__TaskKind kind);
/* The setting to name when that is too little. */
const char *task_memory_setting(Pb__TaskKind kind);
uint64_t task_sort_buffer_bytes(const struct settings *settings);
/* The largest record, key and value together. Reading, merging and writing each hold a copy. */
uint64_t task_record_limit(const struct settings *settings);
/* Fails with the message for a record past `limit`. */
int task_refuse_record(uint64_t limit, struct err *err);
/* Refuses settings whose buffers cannot fit. */
int task_memory_check(const struct settings *settings, struct err *err);
/* For a host too small for the default. Leaves alone what the user has set. */
void task_memory_lower_defaults(struct settings *settings, uint32_t most_mb);
