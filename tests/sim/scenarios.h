/* Runs that aim at one mechanism each, and expect more than the invariants. */
#pragma once

#include "tests/sim/script.h"

/* A counter of the first job, and the bounds it must end within. */
struct expected_counter {
    enum counter_id counter;
    int64_t least, most;
    bool given;
};

struct scenario {
    const char *name;
    struct script script;
    const char *cause;          /* a phrase in that of the first job */
    Pb__JobState state;         /* of that job; SUCCEEDED unless given */
    uint32_t epochs;            /* if given */
    uint64_t least_ms, most_ms; /* from its submission to its end, if given */
    uint64_t starts_within_ms;  /* of its submission, if given */
    double share;        /* of the first queue, while it and the second both wait; if given */
    uint32_t most_kills; /* by preemption, of all jobs; checked if there are several */
    bool loses_no_worker;
    struct expected_counter counters[4];
};

extern const struct scenario scenarios[];
extern const size_t scenario_count;

/* Call after the run. */
void check_scenario(const struct scenario *scenario);
