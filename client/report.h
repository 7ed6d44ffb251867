/* What the CLI prints. Text that came from a job is made safe for a terminal. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "base/buf.h"
#include "base/vec.h"
#include "proto/job.pb-c.h"

/* One line on standard error. */
void report_note(const char *format, ...) PRINTF_LIKE(1);
/* Frees `text`. */
void report_text(FILE *out, struct buf *text);
/* Hadoop's "Counters: N" block. `counters` may be NULL. */
void report_counters(FILE *out, const Pb__Counters *counters);
/* How a job ended, and for a failure why: each cause once. */
void report_outcome(FILE *out, const Pb__JobRecord *record, bool with_log_tails);
/* Lists the tasks whose failure the job was told to tolerate. */
void report_left_out(FILE *out, const Pb__JobReport *report);
/* These two are for a job whose report lists failures. */
const Pb__Failure *report_fatal_failure(const Pb__JobRecord *record) NEVER_NULL;
/* The commands that show the whole log and rerun the task. `flags` is added to each. */
void report_next_steps(FILE *out, const Pb__JobRecord *record, const char *flags);
/* On standard output. Takes over `json`. */
void report_json(json_t *json);

/* Aligned columns. Set `columns`, add cells row by row, and print, which frees it. */
struct table {
    size_t columns;
    VEC(char *) cells;
};

void table_add(struct table *table, const char *format, ...) PRINTF_LIKE(2);
void table_print(struct table *table);
