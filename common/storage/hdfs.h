/* weft has no HDFS. hdfs:///PATH stands for PATH below the default storage, a directory or an S3
 * prefix, and so does hdfs://HOST/PATH for a host that the settings list. */
#pragma once

#include "base/arena.h"
#include "base/settings.h"

/* Rewrites a path as the user typed it for the storage that really holds it: an hdfs: path, or one
 * without a scheme if fs.defaultFS says so. Any other is returned as it is. */
const char *hdfs_map(const char *typed, const struct settings *settings, struct arena *arena,
                     struct err *err);
/* What hdfs_map() makes of the top of the file system that `typed` is on, or NULL if that is not a
 * mapped one. */
const char *hdfs_root_of(const char *typed, const struct settings *settings, struct arena *arena);
/* Whether `typed` begins like hdfs:/, file:/ or NAME://. */
bool path_has_scheme(const char *typed);
