/* What `weft job explain` tells. */
#pragma once

#include "base/counters.h"
#include "base/message.h"
#include "format/splits.h"

/* Of one task's winning attempt. Records and bytes are those of its input. */
struct task_figures {
    uint32_t task;
    int64_t ms, records, bytes;
    struct slice heavy_key;
    int64_t heavy_key_records;
};

struct evidence {
    const Pb__JobSpec *spec;
    const struct settings *settings;
    const struct job_plan *plan;
    uint32_t slots;
    struct task_figures slowest_map, fullest_reducer;
};

/* Adds to a report that has all of the job's counters. */
void findings_add(Pb__JobReport *report, const struct evidence *evidence, struct arena *arena);
