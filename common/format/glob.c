#include "format/glob.h"

#include <errno.h>
#include <fnmatch.h>

#include "base/file.h"
#include "base/utf8_locale.h"
#include "storage/storage.h"

#define WILDCARDS "*?[\\"
#define MOST_ALTERNATIVES 100000

struct search {
    const struct settings *settings;
    struct arena *arena;
    struct glob_matches *matches;
    const struct storage *storage;
    size_t braces, alternatives;
};

/* The first of `stops` that is neither escaped nor inside braces, or the end of the text. */
static const char *find_outside_braces(const char *text, const char *stops)
{
    for (size_t depth = 0; *text && (depth || !strchr(stops, *text)); text++) {
        if (*text == '\\' && text[1])
            text++;
        else if (*text == '{')
            depth++;
        else if (*text == '}' && depth)
            depth--;
    }
    return text;
}

char **glob_split_list(const char *list, struct arena *arena)
{
    char **pieces = arena_array(arena, char *, strlen(list) + 2), **next = pieces;
    for (const char *end;; list = end + 1) {
        end = find_outside_braces(list, ",");
        *next++ = arena_copy(arena, (struct slice){ list, (size_t)(end - list) });
        if (!*end)
            return pieces;
    }
}

static bool is_absent(const struct err *err)
{
    return err->kind == ERR_NOT_FOUND || err->sys_errno == ENAMETOOLONG;
}

/* Returns 1 and fills in the entry, or 0, or -1. */
static int look_up(const struct search *search, struct storage_child *child, struct err *err)
{
    struct storage_entry entry;
    if (search->storage->inspect(child->path, &entry, err) < 0)
        return is_absent(err) ? 0 : -1;
    child->entry = memcpy(arena_alloc(search->arena, sizeof entry), &entry, sizeof entry);
    return 1;
}

static int walk(struct search *search, struct glob_match parent, const char *rest, struct err *err);

/* Goes on from a child of `parent` that matched. `rest` is empty or starts with a slash. */
static int enter(struct search *search, struct glob_match parent, const struct storage_child *child,
                 bool hidden, bool is_in_whole, const char *rest, struct err *err)
{
    struct glob_match match = { child->path, hidden, parent.hidden || parent.inside_hidden,
                                child->entry, is_in_whole };
    if (!*rest)
        vec_push(search->matches, match);
    else if (!child->entry || child->entry->kind == ENTRY_DIRECTORY)
        return walk(search, match, rest + 1, err);
    return 0;
}

static int walk(struct search *search, struct glob_match parent, const char *rest, struct err *err)
{
    const char *after = strchrnul(rest, '/');
    struct storage_child literal = { .path = arena_printf(search->arena, "%s/%.*s", parent.path,
                                                          (int)(after - rest), rest) };
    const char *pattern = literal.path + strlen(parent.path) + 1;
    int found = look_up(search, &literal, err);
    if (found)
        return found < 0 ? -1 : enter(search, parent, &literal, false, false, after, err);
    struct slice start = { pattern, strcspn(pattern, WILDCARDS) };
    if (!pattern[start.size])
        return 0;
    storage_children children = { 0 };
    int rc = storage_scan(*parent.path ? parent.path : "/", arena_copy(search->arena, start),
                          &children, search->arena, err);
    if (rc < 0 && is_absent(err))
        rc = 0;
    bool is_whole = !start.size && !storage_shows_partial(&children);
    VEC_EACH (child, &children)
        if (rc == 0 && fnmatch(pattern, child->name, 0) == 0)
            rc = enter(search, parent, child,
                       name_is_hidden(child->name) && !name_is_hidden(pattern), is_whole, after,
                       err);
    vec_free(&children);
    return rc;
}

static char *resolve(struct search *search, const char *path, struct err *err)
{
    char *resolved = storage_resolve(path, search->settings, search->arena, err);
    search->storage = resolved ? storage_of(resolved) : NULL;
    return resolved;
}

static int match_wildcards(struct search *search, const char *pattern, struct err *err)
{
    char *path = resolve(search, pattern, err);
    if (!path)
        return -1;
    char *slash = memrchr(path, '/', strcspn(path, WILDCARDS));
    *slash = '\0';
    return walk(search, (struct glob_match){ .path = path }, slash + 1, err);
}

static int expand_braces(struct search *search, const char *pattern, struct err *err)
{
    const char *open = find_outside_braces(pattern, "{");
    const char *close = *open ? find_outside_braces(open + 1, "}") : open;
    if (*open && !*close)
        return err_set(err, ERR_INVALID, "%s has a { without a }", pattern);
    /* Braces count too, as those with one choice cost time and add no alternative. */
    size_t *count = *open ? &search->braces : &search->alternatives;
    if (++*count > MOST_ALTERNATIVES)
        return err_set(err, ERR_INVALID, "the braces have more than %d alternatives; use * instead",
                       MOST_ALTERNATIVES);
    if (!*open)
        return match_wildcards(search, pattern, err);
    int rc = 0;
    for (const char *choice = open + 1, *end; rc == 0 && choice <= close; choice = end + 1) {
        end = find_outside_braces(choice, ",}");
        char *chosen = xasprintf("%.*s%.*s%s", (int)(open - pattern), pattern, (int)(end - choice),
                                 choice, close + 1);
        rc = expand_braces(search, chosen, err);
        free(chosen);
    }
    return rc;
}

/* In a store, a file and a directory can have one path. */
static int compare_places(const struct glob_match *a, const struct glob_match *b)
{
    int order = strcmp(a->path, b->path);
    return order || !a->entry || !b->entry ? order : (int)a->entry->kind - (int)b->entry->kind;
}

/* Of two ways to one path, the one that spells more of it out comes first. */
static int compare_matches(const void *left, const void *right)
{
    const struct glob_match *a = left, *b = right;
    int order = compare_places(a, b);
    return order ? order : 2 * (a->hidden - b->hidden) + a->inside_hidden - b->inside_hidden;
}

static void sort_without_repeats(struct glob_matches *matches)
{
    if (!matches->count)
        return;
    qsort(matches->items, matches->count, sizeof *matches->items, compare_matches);
    size_t kept = 1;
    for (size_t i = 1; i < matches->count; i++)
        if (compare_places(&matches->items[i], &matches->items[kept - 1]) != 0)
            matches->items[kept++] = matches->items[i];
    matches->count = kept;
}

int glob_expand(const char *pattern, const struct settings *settings, struct arena *arena,
                struct glob_matches *matches, struct err *err)
{
    struct search search = { .settings = settings, .arena = arena, .matches = matches };
    struct storage_child literal = { .path = resolve(&search, pattern, err) };
    int found = literal.path ? look_up(&search, &literal, err) : -1;
    if (found > 0) {
        vec_push(matches, (struct glob_match){ .path = literal.path, .entry = literal.entry });
        return 0;
    }
    if (found < 0 || !strpbrk(pattern, WILDCARDS "{"))
        return -1;
    locale_t before = utf8_locale_enter(); /* so that ? stands for a character, not a byte */
    int rc = expand_braces(&search, pattern, err);
    utf8_locale_leave(before);
    sort_without_repeats(matches);
    return rc;
}

static bool holds(const char *directory, const char *name)
{
    char *path = xasprintf("%s/%s", directory, name);
    struct storage_entry entry;
    bool is_there = storage_of(path)->inspect(path, &entry, &(struct err){ 0 }) == 0;
    free(path);
    return is_there;
}

int glob_check_whole(const char *pattern, const struct glob_matches *matches, struct err *err)
{
    if (!strpbrk(path_name(pattern), WILDCARDS "}"))
        return 0;
    char *checked = NULL;
    int rc = 0;
    for (size_t i = 0; rc == 0 && i < matches->count; i++) {
        if (matches->items[i].is_in_whole)
            continue;
        char *directory = path_parent(matches->items[i].path);
        if ((!checked || strcmp(directory, checked) != 0) && holds(directory, PUBLISHING_MARKER) &&
            !holds(directory, SUCCESS_MARKER))
            rc = storage_refuse_partial(directory, err);
        free(checked);
        checked = directory;
    }
    free(checked);
    return rc;
}
