/* Copying and moving a file or a tree, within a storage or between two. Failures are reported. */
#pragma once

#include "client/fs/items.h"

struct copy_options {
    bool replace;  /* files that exist */
    bool preserve; /* times and permissions */
    bool move;     /* then remove what was copied, unless it has changed since */
};

/* `to` names the copy itself. A file appears whole or not at all, and so does a new directory
 * where the storage can rename one; elsewhere _SUCCESS comes last. Links are followed. */
void fs_copy(struct fs_shell *shell, const struct fs_item *from, const struct fs_item *to,
             struct copy_options options);
/* In one step if the storage can, and otherwise as a copy. Replaces nothing. */
void fs_move(struct fs_shell *shell, const struct fs_item *from, const struct fs_item *to);
/* Fails unless a file may be written there. */
bool fs_check_file_target(struct fs_shell *shell, const struct fs_item *to, bool replace);
/* Fails if both are one file, or if `to` is inside `from`. */
bool fs_check_apart(struct fs_shell *shell, const struct fs_item *from, const struct fs_item *to);
