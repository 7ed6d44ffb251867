/* weft job logs */
#pragma once

#include <stdio.h>

#include "client/session.h"
#include "proto/job.pb-c.h"

/* Prints one attempt's log, or if `wanted` ends in _, those whose names start with it, under
 * headings. Returns how many there were, or -1. */
int logs_print(struct session *session, const Pb__JobRecord *record, const char *wanted, FILE *out,
               struct err *err);
