/* What `weft fs` needs of a storage. Paths are those that its `resolve` returned.
 *
 * In an object store a directory is a prefix that has keys, or a marker key that ends in a slash.
 * Errors set `sys_errno` where one fits: ENOENT, EEXIST, ENOTDIR, EACCES. */
#pragma once

#include "base/file.h"
#include "base/vec.h"
#include "storage/storage.h"

struct file_info {
    const char *path;
    enum entry_kind kind; /* of what a link leads to; ENTRY_OTHER if it leads nowhere */
    bool is_link;
    uint64_t size;
    int64_t modified_ns, accessed_ns;
    uint32_t mode;             /* the bits that chmod sets; in a store, 0666 or 0777 */
    const char *owner, *group; /* NULL where files have none */
    uint64_t identity;         /* the same for one file however it is reached; 0 if unknown */
    const char *version;       /* the storage's own: pins `read` and `copy` to what was seen */
};

typedef VEC(struct file_info) file_infos;

struct write_request {
    const char *path;
    bool replace;  /* otherwise an existing file is EEXIST, at the latest on closing */
    uint32_t mode; /* before the umask */
};

/* Only what is marked, or not NULL, changes. */
struct file_change {
    bool has_mode, has_modified, has_accessed;
    uint32_t mode;
    int64_t modified_ns, accessed_ns;
    const char *owner, *group;
};

struct storage_space {
    uint64_t size, used, available;
};

struct file_ops {
    /* Strings go in `arena`. */
    int (*describe)(const char *path, struct file_info *info, struct arena *arena, struct err *err);
    /* Appends a directory's children, in any order. */
    int (*list)(const char *path, file_infos *out, struct arena *arena, struct err *err);
    struct byte_source *(*read)(const struct file_info *file, uint64_t offset, struct err *err);
    /* The file appears, whole, when the sink is closed with `keep`; otherwise nothing changes.
     * Its directory exists. */
    struct byte_sink *(*write)(const struct write_request *request, struct err *err);
    /* With any parents that are missing. An existing directory is no error. */
    int (*make_directory)(const char *path, struct err *err);
    /* A file, a link, or a directory: with `recursive` all that is in it, in bulk, following no
     * link. Without it, the caller has seen that the directory is empty. */
    int (*remove)(const struct file_info *file, bool recursive, struct err *err);

    /* The rest may be NULL. */

    /* Where that is cheaper than a `list` for each directory: appends every file below `path`, and
     * at least the empty directories, in any order. */
    int (*list_tree)(const char *path, file_infos *out, struct arena *arena, struct err *err);
    /* Copies a file within this storage without fetching it. As `write`, whole or not at all. */
    int (*copy)(const struct file_info *from, const struct write_request *to, struct err *err);
    /* Atomic, also for a directory, and never replaces. After EXDEV, or without this, the caller
     * copies and then removes. */
    int (*rename)(const char *from, const char *to, struct err *err);
    /* Adds to the end of a file that exists. A sink that is not kept takes its bytes back. */
    struct byte_sink *(*append)(const char *path, struct err *err);
    int (*change)(const char *path, const struct file_change *change, struct err *err);
    int (*space)(const char *path, struct storage_space *space, struct err *err);
};

static inline char *path_join(const char *directory, const char *name, struct arena *arena)
{
    return arena_printf(arena, "%s%s%s", directory, text_ends_with(directory, "/") ? "" : "/",
                        name);
}

/* A new name for a copy that is not yet whole, which jobs skip without a word. Free it. */
static inline char *partial_path_beside(const char *path)
{
    return xasprintf("%.*s.weft-copy-%08x%08x", (int)(path_name(path) - path), path, arc4random(),
                     arc4random());
}
