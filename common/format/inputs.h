/* Turns the input paths that a user gave into the list of files that a job reads. */
#pragma once

#include "base/arena.h"
#include "base/settings.h"
#include "proto/job.pb-c.h"

struct input_origin {
    const char *path;
    const char *given; /* the path or glob that led to it */
    uint64_t identity; /* as in storage_entry */
};

/* Set `arena` and `settings`, and leave the rest zero. */
struct input_list {
    struct arena *arena; /* owns the files and names */
    const struct settings *settings;
    VEC(Pb__InputFile *) files;
    /* Of each file that is not empty, even if `files` is emptied. */
    VEC(struct input_origin) origins;
    const char *given; /* to the current call */
    /* Names that start with _ or . are left out of directories and of what a wildcard matches.
     * Markers such as _SUCCESS are not counted here. */
    size_t found; /* in all, even if `files` is emptied */
    size_t skipped;
    const char *first_skipped;
};

/* Adds a file, a directory's files in name order, or the same for each match of a glob (glob.h).
 * Fails, naming the path, for anything that is missing or unreadable, for a glob without a match,
 * and for a subdirectory unless the settings allow those. */
int input_list_add(struct input_list *list, const char *path, struct err *err);
void input_list_free(struct input_list *list);
