/* Finds what hdfs:/// stands for, so that the settings say it in full: see storage/hdfs.h. */
#pragma once

#include "base/arena.h"
#include "base/settings.h"

/* For settings that were read from a file. The environment beats them. In a streaming task, the
 * job's own mapping does. */
void default_storage_read_environment(struct settings *settings);
/* Once all settings are given: fills in what is missing. */
void default_storage_complete(struct settings *settings, struct arena *arena);
/* Makes the directory that the mapped path `typed` is below, if it is not there yet. */
void default_storage_create(const char *typed, const struct settings *settings,
                            struct arena *arena);
