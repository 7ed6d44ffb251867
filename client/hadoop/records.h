/* Hadoop's log records, on standard error: "TIME LEVEL logger: message", then any further lines.
 * Programs parse them, so nothing else may come between two. */
#pragma once

#include "base/buf.h"
#include "client/progress.h"

/* The message is kept to one line. */
void record_print(const char *level, const char *logger, const char *format, ...) PRINTF_LIKE(3);
/* Continues the last record, with no line that would be taken for a new one. Frees `lines`. */
void record_continue(struct buf *lines);

/* Appends the "Counters: N" block. Its readers know no sign, so a negative counter is left out,
 * and told in a record at once. `counters` may be NULL. */
void record_add_counters(struct buf *out, const Pb__Counters *counters);

extern const struct progress_style progress_hadoop;
