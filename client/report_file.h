/* --report FILE: the job's page, as one HTML file. */
#pragma once

#include "client/session.h"
#include "proto/master.pb-c.h"

#define REPORT_FILE_OPTION(target)                                                                 \
    {                                                                                              \
        "--report", "FILE", "write the job's page as one HTML file", .text = (target)              \
    }

/* Fails if `path` cannot be written, or holds something that is not a page. Changes nothing. */
int report_file_check(const char *path, struct err *err);
int report_file_write(const char *path, struct session *session, const Pb__JobStatus *status,
                      struct err *err);
