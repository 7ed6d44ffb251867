/* The journal from which an AppMaster's successor keeps finished tasks.
 *
 *   journal  "weftjnl1", a JournalPlan, a JournalEntry for each task as it was done
 *   record   u32 size, u32 CRC-32C seeded with the size, the message; little-endian
 *
 * Each epoch has its own, which starts as a copy of what it inherits, so an AppMaster that has been
 * replaced cannot touch its successor's. Any prefix of a journal is a true, earlier state of the
 * job. So it is never synced, and is read up to the first record that is torn or damaged. */
#pragma once

#include "base/message.h"
#include "proto/journal.pb-c.h"

/* Returns NULL for a journal that has no plan, or is of another version. */
Pb__JournalPlan *journal_plan(struct slice journal, struct arena *arena);

/* Whether the files that an attempt wrote for the job's output are still there. */
typedef bool output_exists_fn(void *context, const Pb__TaskResult *result);

/* Begins a journal with what is still of use in a predecessor's, which may be empty. Nothing is, if
 * that was made for another plan. */
void journal_inherit(struct buf *out, const Pb__JournalPlan *plan, struct slice earlier,
                     output_exists_fn *exists, void *context);
