/* A map's spill files, and their merge into its one output file. One thread at a time. */
#pragma once

#include "base/counters.h"
#include "engine/combine.h"
#include "engine/merge.h"
#include "engine/partition.h"
#include "engine/ring.h"

/* All that it points to is borrowed. */
struct spill_config {
    const char *path; /* of the output file; spills are named after it */
    uint32_t seed;
    struct partitioning partitioning;
    struct combiner *combiner; /* or NULL */
    size_t combine_min_spills;
    const struct codec *codec; /* or NULL */
    struct merge_limits merge_limits;
};

/* Set `config` and leave the rest zero. */
struct spills {
    struct spill_config config;
    VEC(struct segment) files; /* in input order; each stands for all of a file's partitions */
    uint32_t files_made;
    uint32_t digest; /* of the last file made */
    struct counters counters;
};

/* Sorts a batch by partition and key, combines it, and writes it as the next spill. */
int spills_add_batch(struct spills *spills, const struct ring *ring, struct ring_batch batch,
                     struct err *err);
/* Writes a spill of one record, for one that the ring cannot hold. */
int spills_add_record(struct spills *spills, struct slice key, struct slice value, struct err *err);
/* Leaves the one output file at the configured path. There must be at least one spill. */
int spills_merge(struct spills *spills, struct err *err);
/* Removes any spills that are left. */
void spills_free(struct spills *spills);
