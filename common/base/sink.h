/* Where emitted records go. Errors are sticky, which keeps checks out of the per-record path:
 * after one the sink drops records, and the producer looks at `err` now and then. */
#pragma once

#include <stdint.h>

#include "base/err.h"
#include "base/slice.h"

struct record_sink {
    /* Copies what it keeps. Adds one to `records`. */
    void (*put)(struct record_sink *sink, struct slice key, struct slice value);
    uint64_t records;
    struct err err;
};
