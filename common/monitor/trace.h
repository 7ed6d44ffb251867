/* When the phases of this process's attempt began and ended, and its status text. A container runs
 * one attempt at a time, so there is one trace. Any thread may add to it or read it. */
#pragma once

#include "base/arena.h"
#include "proto/monitor.pb-c.h"

#define TRACE_MOST_SPANS 48 /* past these, a phase that has occurred goes on from its last span */
#define TRACE_NUMBERS_PER_SPAN 3
#define TRACE_STATUS_BYTES 256

/* Forgets the last attempt, and starts the clock. */
void trace_begin(void);
/* Phases may overlap. One that is entered twice lasts until it has been left twice. */
void trace_enter(Pb__Phase phase);
void trace_leave(Pb__Phase phase);
void trace_set_status(const char *text);
/* Phases that are open end now. The status is long enough for its secrets to be found in it. */
Pb__Trace *trace_read(struct arena *arena) NEVER_NULL;
