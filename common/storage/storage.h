/* Where job input and output live. A new kind of storage is one table and one row in storage.c.
 *
 * Output goes through four steps, so that it appears whole or not at all:
 *   prepare   the client makes a staging place beside the output
 *   create    each attempt writes its files there, under its own name
 *   gather    the AppMaster collects the winning attempts' files, durably
 *   publish   once the master has recorded that gathering, it becomes the output: in one atomic
 * step on a file system, and on S3 as s3/staging.h says */
#pragma once

#include "base/arena.h"
#include "base/buf.h"
#include "base/ids.h"
#include "base/io.h"
#include "base/settings.h"

#define STORAGE_VERSION_SIZE 128
/* Tells that a directory is whole: it is the last to come, and the first to go. */
#define SUCCESS_MARKER "_SUCCESS"
/* Is in an output directory for as long as that may be incomplete, where no rename can publish. */
#define PUBLISHING_MARKER ".weft-claim"

enum entry_kind {
    ENTRY_FILE,
    ENTRY_DIRECTORY,
    ENTRY_OTHER, /* a pipe, socket or device */
};

struct storage_entry {
    enum entry_kind kind;
    uint64_t size;
    int64_t modified_ns;
    uint64_t identity; /* the same for one directory however it is reached; 0 if no link can */
    char version[STORAGE_VERSION_SIZE]; /* empty where files have none */
};

struct storage_child {
    char *path;
    const char *name;
    const struct storage_entry *entry; /* NULL unless the listing told that much */
};

typedef VEC(struct storage_child) storage_children;

typedef void worker_found_fn(void *context, const char *name_or_host);

struct storage {
    /* The form of `path` that means the same on every host. */
    char *(*resolve)(const char *path, struct arena *arena, struct err *err);
    /* Follows links. Fails for a file that the caller may not read. */
    int (*inspect)(const char *path, struct storage_entry *entry, struct err *err);
    /* A storage has one of these two. The first gives a directory's names in byte order, ended by
     * NULL, and the second is storage_scan(). */
    char **(*list)(const char *path, struct arena *arena, struct err *err);
    int (*scan)(const char *path, const char *start, storage_children *out, struct arena *arena,
                struct err *err);
    /* Reads from `offset` on; the caller expects to stop near `end`, but may go further. Opening,
     * reading or closing fails if the file is not as described. */
    struct byte_source *(*open)(const Pb__InputFile *file, uint64_t offset, uint64_t end,
                                struct err *err);
    /* Optional. Makes a read that waits on another thread fail soon, and all later ones. */
    void (*interrupt)(struct byte_source *source);
    /* Both are optional: see storage_read_ahead() and storage_activity(). */
    void (*read_ahead)(Pb__FileRange *const *ranges, size_t count);
    unsigned (*activity)(void);
    /* Optional. Names each worker that has the file on its own disks. It is only a hint. */
    void (*locate)(const Pb__InputFile *file, const struct settings *settings,
                   worker_found_fn *found, void *context);

    /* Fails if the output exists or could not be published. Changes nothing. */
    int (*check_output)(const char *output, struct err *err);
    /* Names the job's staging place. Changes nothing. */
    char *(*staging_path)(const char *output, const char *job, struct arena *arena);
    int (*prepare)(const char *staging, struct err *err);
    /* Fails if this host does not see what the client prepared. */
    int (*check_staging)(const char *staging, struct err *err);
    /* With `may_feed_step`, a later step may read the file before anything is published. */
    struct byte_sink *(*create)(const char *staging, const char *attempt, const char *name,
                                bool may_feed_step, struct err *err);
    /* Fills in the identity of `commit`. Leaves the attempts' files for a successor to use. */
    int (*gather)(const char *staging, const struct id_text *attempts, size_t count,
                  Pb__CommitRecord *commit, struct err *err);
    /* May be repeated. Never replaces another job's output. */
    int (*publish)(const char *staging, const Pb__CommitRecord *commit, const char *output,
                   struct err *err);
    /* For a job of several steps: appends the files of an AppMaster's gathering, by name. */
    int (*list_gathered)(const char *staging, uint32_t epoch, storage_children *out,
                         struct arena *arena, struct err *err);
    /* Removes what AppMasters up to `epoch` wrote, all but the gathering of that last one. */
    void (*forget_steps)(const char *staging, uint32_t epoch);
    /* Removes the staging place, if it is there. */
    int (*discard)(const char *staging, struct err *err);

    /* Makes sure that nobody will ever publish that gathering. May be repeated. Fails with
     * ERR_STALE if somebody has. */
    int (*withdraw)(const char *staging, const Pb__CommitRecord *commit, struct err *err);
    /* The bytes in all of an attempt's files. Fails if its place is gone. */
    int (*measure)(const char *staging, const char *attempt, uint64_t *size, struct err *err);
    /* Adds to an AppMaster's journal, which ends at `offset`. It need not be durable. */
    int (*extend_journal)(const char *staging, uint32_t epoch, uint64_t offset, struct slice bytes,
                          struct err *err);
    int (*read_journal)(const char *staging, uint32_t epoch, struct buf *out, struct err *err);

    const struct file_ops *files; /* see file_ops.h */
};

extern const struct storage storage_posix;

/* Resolves a path as the user typed it, on whichever storage: also an hdfs: one (hdfs.h). */
char *storage_resolve(const char *typed, const struct settings *settings, struct arena *arena,
                      struct err *err);
/* The storage of a resolved path. */
const struct storage *storage_of(const char *resolved_path) NEVER_NULL;

/* A resolved path without its scheme, so that s3:// and s3a:// paths can be compared. */
const char *storage_place(const char *resolved_path) NEVER_NULL;

/* Appends those of a directory's children whose names begin with `start`, in byte order. In a
 * store, a file and a directory can have one name. Free `out` also after a failure. */
int storage_scan(const char *path, const char *start, storage_children *out, struct arena *arena,
                 struct err *err);
/* Gives what the listing told of a child, or else inspects it. */
int storage_inspect_child(const struct storage_child *child, struct storage_entry *entry,
                          struct err *err);
/* Whether a directory with just these children has PUBLISHING_MARKER and no SUCCESS_MARKER. */
bool storage_shows_partial(const storage_children *all);
/* Returns -1, for such a directory. */
int storage_refuse_partial(const char *directory, struct err *err);
/* Describes a file for `open`. Borrows `path`. */
Pb__InputFile *storage_input_file(const char *path, const struct storage_entry *entry,
                                  struct arena *arena) NEVER_NULL;

/* Call before opening the first of these ranges. Storages may fetch the starts of the next few, and
 * drop what earlier calls fetched for others. The ranges are borrowed until a call leaves them out.
 */
void storage_read_ahead(Pb__FileRange *const *ranges, size_t count);
/* Grows while requests are under way. Each has a time limit of its own, so that is no hang. */
unsigned storage_activity(void);
