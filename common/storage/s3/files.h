/* Objects seen as files, and prefixes as directories. */
#pragma once

#include "storage/file_ops.h"

extern const struct file_ops s3_file_ops;

/* As storage.h's `inspect` and `scan`. */
int s3_inspect(const char *path, struct storage_entry *entry, struct err *err);
int s3_scan(const char *path, const char *start, storage_children *out, struct arena *arena,
            struct err *err);
/* As file_ops.h's `write`. Borrows `attributes`, which are as in an s3_target. */
struct byte_sink *s3_write_whole(const struct write_request *request,
                                 const char *const *attributes) NEVER_NULL;
