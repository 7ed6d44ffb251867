/* Amazon's S3 and stores that speak its protocol, as s3://, s3a:// and s3n:// paths.
 * docs/storage.md describes the behaviour, and staging.h the commit. Nothing is read or loaded
 * before the first request. Any thread may make one, and so may a forked child. */
#pragma once

#include "base/settings.h"
#include "storage/storage.h"

/* The file with a job's access, in its directory on a worker, and the variable that leads a task's
 * own weft commands to it. */
#define S3_ACCESS_FILE "s3-access"
#define S3_ACCESS_VARIABLE "weft_s3_access"

extern const struct storage storage_s3;

/* All of it is borrowed, and may be zero. */
struct s3_setup {
    const struct settings *settings; /* as they are at the first request */
    /* What s3_pack_access() wrote. With it, no AWS variable or file of this host is read. */
    const char *access_file;
    const char *scratch_dir; /* for parts on their way up */
    uint64_t memory_bytes;   /* of the task; a share of it is for reading ahead */
};

/* Holds for the whole process. Call it while no request is under way. */
void s3_configure(const struct s3_setup *setup);
/* Appends the endpoints and credentials that this process uses, for a job's containers. */
int s3_pack_access(struct buf *out, struct err *err);

/* Whether a setting, or an entry of the environment, must never be shown or stored. */
bool s3_setting_is_secret(const char *name);
bool s3_variable_is_secret(const char *entry);
