/* The files that clients upload for workers to fetch, in bundles: ROOT/JOB/SHA256. */
#pragma once

#include "base/buf.h"
#include "proto/master.pb-c.h"

struct staging {
    char *root;
    bool durable;
};

/* `user` is the named user that the place is for, or NULL. */
int staging_create(const struct staging *staging, const char *job, const char *user,
                   struct err *err);
bool staging_is_claimed_by(const struct staging *staging, const char *job, const char *user);
int staging_write(const struct staging *staging, const Pb__Upload *upload, struct err *err);
/* Checks that every file of the job has arrived, and syncs them. Workers check the hashes. */
int staging_seal(const struct staging *staging, const Pb__Submission *submission, struct err *err);
/* Appends the next piece, which is empty at the end of the file. */
int staging_read(const struct staging *staging, const Pb__Download *download, struct buf *out,
                 struct err *err);
void staging_remove(const struct staging *staging, const char *job);
/* Removes places that are not `in_use` and have had no upload for an hour. */
void staging_sweep(const struct staging *staging, bool (*in_use)(void *context, const char *job),
                   void *context);
