/* Patterns of paths, on any storage: *, ?, [a-z], [^a], {a,b} (which may nest and hold slashes),
 * and \ before a character that is to mean itself. */
#pragma once

#include "base/arena.h"
#include "base/settings.h"
#include "storage/storage.h"

struct glob_match {
    char *path; /* resolved */
    /* A wildcard stood for the _ or . that starts its last name, or an earlier one. */
    bool hidden, inside_hidden;
    const struct storage_entry *entry; /* NULL unless the search has learnt that much */
    bool is_in_whole; /* a listing of all its directory showed that nobody is publishing there */
};

struct glob_matches {
    struct glob_match *items; /* a VEC */
    size_t count, capacity;
};

/* Fills the empty `matches` in byte order, each path once. The paths live in `arena`. Free the list
 * with vec_free(), also after a failure. A path or a directory that exists just as it is written is
 * not read as a pattern. A pattern may match nothing, but a plain path that is missing fails. */
int glob_expand(const char *pattern, const struct settings *settings, struct arena *arena,
                struct glob_matches *matches, struct err *err);

/* Fails if the pattern chose among the files of an output that is being published: out/part-* would
 * take those that have appeared for all of them. */
int glob_check_whole(const char *pattern, const struct glob_matches *matches, struct err *err);

/* Cuts at the commas outside braces. Returns the pieces, ended by NULL. */
char **glob_split_list(const char *list, struct arena *arena) NEVER_NULL;

static inline bool name_is_hidden(const char *name)
{
    return *name == '_' || *name == '.';
}
