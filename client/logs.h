/* weft job logs */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "client/session.h"
#include "proto/job.pb-c.h"

struct log_target {
    FILE *file;
    json_t *json; /* if not NULL, this object gets a member for each attempt instead */
};

/* Prints one attempt's log, or if `wanted` ends in _, those whose names start with it, under
 * headings. Returns how many there were, or -1. */
int logs_print(struct session *session, const Pb__JobRecord *record, const char *wanted,
               struct log_target out, struct err *err);
