/* The files that the arguments of `weft fs` stand for. Failures are reported here. */
#pragma once

#include "client/fs/shell.h"

struct fs_item {
    const char *shown; /* as the user spelled it */
    const struct file_ops *ops;
    bool exists;
    struct file_info info; /* only the path, unless it exists */
    /* All that is below a directory, in tree order, once a flat listing has told. */
    bool knows_below;
    const struct file_info *below;
    size_t below_count;
};

typedef VEC(struct fs_item) fs_items;
typedef void fs_visit_fn(struct fs_shell *shell, const struct fs_item *item, void *context);

enum fs_lookup {
    FS_ANYWHERE = 0,
    FS_LOCAL = 1,    /* a path without a scheme is local, whatever fs.defaultFS says */
    FS_MAY_LACK = 2, /* with no match, yield one item that does not exist */
    FS_NO_GLOB = 4,
    FS_HEED_SLASH = 8, /* one at the end rules out a file, which would be removed or replaced */
    FS_WHOLE = 16,     /* the matches will be read, so none may be of a half-published output */
};

static inline bool fs_is_directory(const struct fs_item *item)
{
    return item->exists && item->info.kind == ENTRY_DIRECTORY;
}

/* Appends the matches, which live in the session's arena. `how` is a set of fs_lookup. */
bool fs_expand(struct fs_shell *shell, const char *typed, unsigned how, fs_items *out);
/* Visits the matches of each operand from index `first` on, or of "." if there is none. */
void fs_each_operand(struct fs_shell *shell, size_t first, unsigned how, fs_visit_fn *visit,
                     void *context);
/* A path taken as it is written, whether or not it exists. */
bool fs_find_target(struct fs_shell *shell, const char *typed, unsigned how, struct fs_item *item);

/* Names a child, without looking for it. */
struct fs_item fs_child(const struct fs_item *parent, const char *name, struct arena *arena);
/* Fills in `exists` and `info`. */
bool fs_describe(struct fs_shell *shell, struct fs_item *item, struct arena *arena);
/* Fills the empty `out` in name order. `deep` says that the caller will go on to theirs. */
bool fs_children(struct fs_shell *shell, const struct fs_item *directory, bool deep, fs_items *out,
                 struct arena *arena);
/* Visits `top`, then all below it, each valid during its visit. Enters no link but `top`. */
void fs_walk(struct fs_shell *shell, const struct fs_item *top, fs_visit_fn *visit, void *context);
/* Fails if the item would be below a file, or, where that matters, in a directory that is missing.
 */
bool fs_check_parent(struct fs_shell *shell, const struct fs_item *item, bool may_be_missing);
/* Fails for the top of a file system or of hdfs:, however it is spelled, and for . and .. */
bool fs_check_removable(struct fs_shell *shell, const struct fs_item *item);
