/* What the targets that read map output share. */
#pragma once

#include "tests/fuzz/fuzz.h"

#define PARTITIONS 3

/* A copy of a map's output whose index, whatever its numbers, has checksums that are right. */
struct slice with_index_sealed(struct slice file, uint32_t map_seed);
