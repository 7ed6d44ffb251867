/* A streaming job, as its settings describe it. The client reads them to check them, and each task
 * reads them again to run. */
#pragma once

#include "streaming/classes.h"
#include "streaming/key_fields.h"

#define STREAMING_PROGRAM "streaming"
/* A staged file in this directory is an archive, to be unpacked under the same name. */
#define STREAMING_ARCHIVES_DIR ".weft-archives"

/* Counters for what the user should hear about, although the job went on. */
#define STREAMING_GROUP "Streaming"
#define STREAMING_UNREAD_INPUT "Commands that exited before reading all input"
#define STREAMING_NO_TEXT "Input files that do not look like text"
#define STREAMING_DROPPED_COUNTERS "Counter lines dropped"

enum step_kind {
    STEP_MAP,
    STEP_COMBINE,
    STEP_REDUCE,
    STEP_COUNT
};

struct step_names {
    const char *role; /* "mapper" */
    enum setting_id command, class;
};

extern const struct step_names step_names[STEP_COUNT];

/* A command, a class, or for an absent combiner neither. */
struct step {
    const char *command;
    char **words;
    const struct library_class *class;
    const void *options; /* the class's */
};

enum partitioner {
    PARTITION_BY_HASH,
    PARTITION_BY_FIELDS,
    PARTITION_BY_RANGES,
};

struct streaming_job {
    struct step steps[STEP_COUNT];
    enum partitioner partitioner;
    struct key_fields partition_fields;
    struct key_fields sort_fields; /* with none, keys have the order of their type */
    bool descending;
};

/* The job lives in `arena`, and borrows from `settings`. */
int streaming_job_read(struct streaming_job *job, const struct settings *settings,
                       struct arena *arena, struct err *err);
/* Returns NULL and lists the choices if `name` is no class for such a step. */
const struct library_class *streaming_class_find(enum step_kind kind, const char *name,
                                                 struct err *err);

/* A resolved path as a command is told it. */
static inline const char *streaming_uri(const char *path, struct arena *arena)
{
    return path[0] == '/' ? arena_printf(arena, "file:%s", path) : path;
}
