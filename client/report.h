/* What the CLI prints. Text that came from a job is made safe for a terminal. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "base/buf.h"
#include "base/counters.h"
#include "proto/job.pb-c.h"

/* One line on standard error. */
void report_note(const char *format, ...) PRINTF_LIKE(1);
/* From now on, notes go to `print` instead. */
void report_divert_notes(void (*print)(const char *text));
/* Frees `text`. */
void report_text(FILE *out, struct buf *text);
/* Hadoop's "Counters: N" block. `counters` may be NULL. */
void report_counters(FILE *out, const Pb__Counters *counters);
/* The same block, of a list in which those of a group are side by side. */
void report_add_counters(struct buf *text, const struct named_counter *list, size_t count);
/* The cause, attempt, worker and input, and up to so many last lines of its log. */
void report_add_failure(struct buf *text, const Pb__Failure *failure, size_t log_lines);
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
