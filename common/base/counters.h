/* A task's or a job's counters: weft's own, by number, and the job's, by name.
 * A zeroed set is empty. One thread at a time may use it. */
#pragma once

#include "base/arena.h"
#include "base/vec.h"
#include "proto/job.pb-c.h"

#define COUNTERS_MAX_NAMED 10000        /* in one task */
#define COUNTERS_MAX_NAMED_IN_JOB 20000 /* with the longest names, they still fit in one call */
#define COUNTER_MAX_NAME_SIZE 256
/* weft's own counters stop here, whatever a message says, so one can count on from them and
 * add a few together. Named ones wrap around, as in Hadoop. */
#define COUNTER_MAX_VALUE ((int64_t)1 << 60)

enum counter_id {
#define COUNTER(id, ...) COUNTER_##id,
#include "base/counters.def"
#undef COUNTER
    COUNTER_COUNT
};

struct named_counter {
    const char *group, *name;
    int64_t value;
};

struct counters {
    int64_t values[COUNTER_COUNT];
    VEC(struct named_counter) named; /* sorted by group, then name */
    struct arena names;
};

/* Fails only past the limits above. */
int counters_add_named(struct counters *counters, const char *group, const char *name,
                       int64_t amount, struct err *err);
void counters_add(struct counters *counters, const struct counters *more);
/* Adds `sign` (1 or -1) times each value. */
void counters_add_message(struct counters *counters, const Pb__Counters *message, int sign);
Pb__Counters *counters_to_message(const struct counters *counters, struct arena *arena);
void counters_free(struct counters *counters);

static inline int64_t counter_in_range(int64_t value)
{
    return value > COUNTER_MAX_VALUE    ? COUNTER_MAX_VALUE
           : value < -COUNTER_MAX_VALUE ? -COUNTER_MAX_VALUE
                                        : value;
}

/* 0 if `message` is NULL, or is without that counter. */
static inline int64_t counter_value(const Pb__Counters *message, enum counter_id id)
{
    return message && id < message->n_values ? counter_in_range(message->values[id]) : 0;
}

/* Every counter of `message` (which may be NULL) with its names, those of a group side by side. */
struct named_counter *counters_list(const Pb__Counters *message, struct arena *arena,
                                    size_t *count);
