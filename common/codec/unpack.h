/* Unpacks a zip, jar, tar or gzipped tar archive, whatever its name. Any thread may call it. */
#pragma once

#include "base/mem.h"

struct unpack_limits {
    uint64_t bytes;   /* of all files together, unpacked */
    uint64_t entries; /* files, links and directories, also those that a name only implies */
};

#define UNPACK_DEFAULT_LIMITS ((struct unpack_limits){ .bytes = 32 * GIB, .entries = 1000000 })

/* Creates `directory`, and changes nothing outside it. Files get mode 0644, or 0755 if they have
 * any run bit. Symbolic links are made as they are, wherever they point, but never followed.
 * Fails with ERR_INVALID for damage, past a limit, for a device, and for a name that is absolute,
 * has a "..", or leads through a link. The caller then removes what is there. */
int unpack_archive(const char *archive, const char *directory, struct unpack_limits limits,
                   struct err *err);
