/* The Sort Benchmark's records: 100 bytes, of which the first 10 are the key. */
#pragma once

#include <weft/job.h>

#define TERA_RECORD_SIZE 100
#define TERA_KEY_SIZE 10

__extension__ typedef unsigned __int128 uint128;

/* In configure: fixes a setting that the job cannot work without. */
static inline void tera_require(struct weft_task *task, const char *name, const char *value)
{
    const char *given = weft_setting(task, name);
    if (given && strcmp(given, value) != 0)
        weft_fail(task, "%s is %s but must be %s for this job; leave it out", name, given, value);
    weft_default(task, name, value);
}

static inline void tera_read_records(struct weft_task *task)
{
    tera_require(task, "mapred.input.format.class", "fixed-length");
    tera_require(task, "fixedlengthinputformat.record.length", "100");
}

static inline void tera_write_records(struct weft_task *task)
{
    weft_default(task, "mapred.output.format.class", "raw");
}
