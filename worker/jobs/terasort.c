/* The whole record is the key, so records that tie are equal, and any reducer may take them. */
#include "tera.h"
#include "whole_records.h"

static void configure(struct weft_task *task, struct weft_job *job)
{
    (void)job;
    tera_read_records(task);
    tera_write_records(task);
}

WEFT_JOB(.name = "terasort", .summary = "sort 100-byte records by their first 10 bytes",
         .example = "weft run terasort unsorted sorted", .configure = configure,
         .map = emit_record_as_key, .total_order = true, .spread_keys = true);
