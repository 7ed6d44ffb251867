/* A worker's list of a job's map outputs, from which reducers learn their names. The AppMaster then
 * need only tell them of a stretch of the list, however many maps are in that.
 *
 *   entry  u32 map, u32 attempt; little-endian
 *
 * A map adds its own entry before it reports, so the list has losers too. It is never synced nor
 * trusted: the AppMaster gives each stretch's checksum, and names its maps if that is not met. */
#pragma once

#include "base/bytes.h"
#include "base/ids.h"

#define OUTPUT_LIST_NAME "outputs-1"
#define OUTPUT_ENTRY_SIZE 8
#define OUTPUT_RUN_MOST_MAPS 4096
/* A job with no more maps keeps no lists: hearing of each costs a reducer less than asking. */
#define OUTPUT_LIST_ABOVE_MAPS 1000

static inline void output_entry_store(char *entry, struct attempt_id map)
{
    store_u32(entry, map.task);
    store_u32(entry + 4, map.number);
}

static inline struct attempt_id output_entry_load(const char *entry)
{
    return (struct attempt_id){ PB__TASK_KIND__MAP, load_u32(entry), load_u32(entry + 4) };
}
