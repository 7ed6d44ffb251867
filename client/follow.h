/* Watches a job until it ends, telling the terminal how it goes. */
#pragma once

#include "client/progress.h"

struct follow_style {
    const struct progress_style *progress; /* NULL: a bar on a terminal, and otherwise lines */
    bool quiet;                            /* say nothing unless the job fails */
    bool counters;                         /* print them at the end */
    bool explain;                          /* print what `weft job explain` would */
    bool json;                             /* print the final status on standard output */
    const char *report_file;               /* if so, where to write the job's page at the end */
    const Pb__AttemptId *replayed; /* if so, the outcome to tell is that task's, with its log */
};

/* Returns 0 if the job succeeded, 1 if it did not (having said why), or -1. */
int follow_job(struct session *session, const char *job, const struct follow_style *style,
               struct err *err);
/* Waits without a word. After a failure or a kill, also removes the job's staging place. */
const Pb__JobStatus *await_job(struct session *session, const char *job, struct err *err);
