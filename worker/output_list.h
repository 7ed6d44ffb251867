/* The file that engine/output_list.h describes. It is in one of the job's directories. */
#pragma once

#include "base/arena.h"
#include "engine/output_list.h"

/* Safe beside other processes. Returns false if it cannot, which only costs the AppMaster more. */
bool output_list_add(const char *job_dir, struct attempt_id map, uint64_t *offset);
/* Returns as much of those entries as can be read, in `arena`. It follows no link. */
struct slice output_list_read(char *const *job_dirs, size_t dir_count, uint64_t offset,
                              uint32_t count, struct arena *arena);
