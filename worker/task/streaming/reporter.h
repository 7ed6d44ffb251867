/* A command's standard error: "reporter:" lines are acted on, and the rest is the attempt's log. */
#pragma once

#include "base/buf.h"
#include "base/counters.h"

/* Set `prefix` and leave the rest zero. */
struct reporter {
    const char *prefix;
    struct counters counters;
    int64_t dropped; /* counter lines past the limits of counters.h */

    enum {
        REPORTER_UNSURE, /* the line so far is in `line`, and may be a report */
        REPORTER_LOGGING,
        REPORTER_AFTER_CR, /* that ended a report */
    } state;
    struct buf line, log;
    struct buf status; /* the latest, if it is not in the log yet */
    uint64_t status_logged_at;
};

void reporter_take(struct reporter *reporter, struct slice bytes);
/* Call when a command has ended. */
void reporter_end_line(struct reporter *reporter);
void reporter_free(struct reporter *reporter);
