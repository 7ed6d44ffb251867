/* A job's files are staged in bundles, so that each small one costs no call and no sync of its own.
 * A bundle is the bytes of files that follow each other in the job's list, end to end. The first
 * has the hash of it all, and the others an empty one. */
#pragma once

#include "base/mem.h"
#include "proto/job.pb-c.h"

/* Of a bundle of several files. One file by itself may have any size. */
#define BUNDLE_MOST_BYTES MIB

struct bundle {
    Pb__Resource *const *files;
    size_t count;
    char *sha256;
    uint64_t size; /* at least each file's offset plus its size, or else UINT64_MAX */
};

/* Borrows `*file`. */
struct bundle bundle_of_one(Pb__Resource *const *file);
/* Moves to the job's next bundle, or from a zeroed one to its first. False at the end. */
bool bundle_next(const Pb__Submission *job, struct bundle *bundle);
