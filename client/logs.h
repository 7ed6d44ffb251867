/* weft job logs */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "client/session.h"
#include "proto/job.pb-c.h"

#define LOG_HEADING "==> %s <==\n"

struct log_target {
    FILE *file;
    json_t *json; /* if not NULL, this object gets a member for each attempt instead */
};

/* Prints one attempt's log, or if `wanted` ends in _, those whose names start with it, under
 * headings. Returns how many there were, or -1. */
int logs_print(struct session *session, const Pb__JobRecord *record, const char *wanted,
               struct log_target out, struct err *err);
/* Prints logs on standard output as they grow, until the job has ended, or `attempt` if that is not
 * NULL. As JSON, each piece is an object on a line of its own. */
int logs_follow(struct session *session, const char *job, const char *attempt, bool json,
                struct err *err);
/* Exact bytes for a file or a pipe; a terminal gets no control characters. */
void logs_write(FILE *out, struct slice log);
