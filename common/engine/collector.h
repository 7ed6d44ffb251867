/* Takes a map's records and leaves one sorted, indexed file.
 *
 * Records enter the ring buffer. At a threshold a second thread spills them while the map goes on.
 * Where spills begin and end depends only on the records, never on timing. */
#pragma once

#include "engine/fold_table.h"
#include "engine/spills.h"

/* What one map leaves warm for the next. Zeroed, it holds nothing. */
struct collector_memory {
    struct ring *ring;
    struct fold_table table;
};

void collector_memory_free(struct collector_memory *memory);

struct collector_config {
    struct spill_config spill;
    size_t buffer_bytes;
    double spill_share;
    uint64_t record_limit;
};

struct collector;

/* Borrows `memory`, and all that the configuration points to. */
struct collector *collector_open(const struct collector_config *config,
                                 struct collector_memory *memory) NEVER_NULL;
struct record_sink *collector_sink(struct collector *collector) NEVER_NULL;
/* Spills what is left and merges. Adds to `counters`; equal output gives an equal `digest`. */
int collector_finish(struct collector *collector, struct counters *counters, uint32_t *digest,
                     struct err *err);
void collector_close(struct collector *collector);
