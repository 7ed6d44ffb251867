#include "client/fs/items.h"

#include <errno.h>

#include "client/default_storage.h"
#include "format/glob.h"
#include "storage/hdfs.h"

#define WILDCARDS "*?[{\\"

static const struct settings *settings_for(const struct fs_shell *shell, const char *typed,
                                           unsigned how)
{
    static const struct settings none;
    return how & FS_LOCAL && !path_has_scheme(typed) ? &none : &shell->session.settings;
}

/* Without ./ before it or slashes after it, but for those of a root. */
static const char *tidy(const char *typed, struct arena *arena)
{
    while (text_starts_with(typed, "./") && typed[2] && typed[2] != '/')
        typed += 2;
    size_t size = strlen(typed);
    while (size && typed[size - 1] == '/')
        size--;
    bool is_root = !size || (typed[size - 1] == ':' && !memchr(typed, '/', size));
    return is_root ? typed : arena_copy(arena, (struct slice){ typed, size });
}

static const char *shown_below(const char *parent, const char *name, struct arena *arena)
{
    return strcmp(parent, ".") == 0 ? arena_strdup(arena, name) : path_join(parent, name, arena);
}

static struct fs_item item_at(const char *path, const char *shown)
{
    return (struct fs_item){ .shown = shown, .ops = storage_of(path)->files, .info.path = path };
}

struct fs_item fs_child(const struct fs_item *parent, const char *name, struct arena *arena)
{
    return item_at(path_join(parent->info.path, name, arena),
                   shown_below(parent->shown, name, arena));
}

bool fs_describe(struct fs_shell *shell, struct fs_item *item, struct arena *arena)
{
    struct err err;
    struct file_info info;
    item->exists = item->ops->describe(item->info.path, &info, arena, &err) == 0;
    if (item->exists)
        item->info = info;
    else if (err.kind != ERR_NOT_FOUND && err.sys_errno != ENAMETOOLONG) {
        fs_fail_with(shell, item->shown, &err);
        return false;
    }
    return true;
}

static bool is_ruled_out(const struct fs_item *item, const char *typed, unsigned how)
{
    return how & FS_HEED_SLASH && text_ends_with(typed, "/") && item->exists &&
           !fs_is_directory(item);
}

bool fs_find_target(struct fs_shell *shell, const char *typed, unsigned how, struct fs_item *item)
{
    struct arena *arena = &shell->session.arena;
    const struct settings *settings = settings_for(shell, typed, how);
    struct err err;
    const char *path = storage_resolve(typed, settings, arena, &err);
    if (!path) {
        fs_fail(shell, "%s", err.text);
        return false;
    }
    default_storage_create(typed, settings, arena);
    *item = item_at(path, tidy(typed, arena));
    if (!fs_describe(shell, item, arena))
        return false;
    if (is_ruled_out(item, typed, how))
        fs_fail_at(shell, typed, "Is not a directory");
    return !is_ruled_out(item, typed, how);
}

/* The pattern's own spelling up to its first wildcard, then the names that matched. */
static const char *shown_match(const char *pattern, const char *match,
                               const struct settings *settings, struct arena *arena)
{
    const char *slash = memrchr(pattern, '/', strcspn(pattern, WILDCARDS));
    const char *spelled =
        slash ? arena_copy(arena, (struct slice){ pattern, slash + 1 - pattern }) : ".";
    const char *base = storage_resolve(spelled, settings, arena, &(struct err){ 0 });
    if (base && text_starts_with(match, base = path_join(base, "", arena)))
        return shown_below(tidy(spelled, arena), match + strlen(base), arena);
    return *match == '/' ? arena_printf(arena, "file://%s", match) : match;
}

static bool add_matches(struct fs_shell *shell, const char *pattern, unsigned how, fs_items *out)
{
    struct arena *arena = &shell->session.arena;
    const struct settings *settings = settings_for(shell, pattern, how);
    struct glob_matches matches = { 0 };
    struct err err;
    bool ok = glob_expand(pattern, settings, arena, &matches, &err) == 0 &&
              (!(how & FS_WHOLE) || glob_check_whole(pattern, &matches, &err) == 0);
    if (!ok)
        fs_fail(shell, "%s", err.text);
    for (size_t i = 0; ok && i < matches.count; i++) {
        const char *path = matches.items[i].path;
        struct fs_item item = item_at(path, shown_match(pattern, path, settings, arena));
        if ((ok = fs_describe(shell, &item, arena)) && item.exists &&
            !is_ruled_out(&item, pattern, how))
            vec_push(out, item);
    }
    vec_free(&matches);
    return ok;
}

bool fs_expand(struct fs_shell *shell, const char *typed, unsigned how, fs_items *out)
{
    struct fs_item literal;
    size_t before = out->count;
    if (!fs_find_target(shell, typed, how, &literal))
        return false;
    if (!literal.exists && !(how & FS_NO_GLOB) && strpbrk(typed, WILDCARDS) &&
        !add_matches(shell, typed, how, out))
        return false;
    if (out->count > before)
        return true;
    if (!literal.exists && !(how & FS_MAY_LACK)) {
        fs_fail_at(shell, typed, strerror(ENOENT));
        return false;
    }
    vec_push(out, literal);
    return true;
}

void fs_each_operand(struct fs_shell *shell, size_t first, unsigned how, fs_visit_fn *visit,
                     void *context)
{
    char *here[] = { ".", NULL };
    for (char **typed = first < shell->operand_count ? shell->operands + first : here; *typed;
         typed++) {
        fs_items items = { 0 };
        if (fs_expand(shell, *typed, how, &items))
            VEC_EACH (item, &items)
                visit(shell, item, context);
        vec_free(&items);
    }
}

/* Byte order, but with all of a directory straight after it. */
static int compare_in_tree(const void *left, const void *right)
{
    const unsigned char *a = (const void *)((const struct file_info *)left)->path;
    const unsigned char *b = (const void *)((const struct file_info *)right)->path;
    for (; *a && *a == *b; a++, b++)
        ;
    return (*a == '/' ? 1 : 2 * *a) - (*b == '/' ? 1 : 2 * *b);
}

/* A flat listing may only imply a directory, by what is in it. */
static void group_children(const struct fs_item *directory, const struct file_info *next,
                           size_t count, bool is_whole_tree, fs_items *out, struct arena *arena)
{
    size_t name_at = strcmp(directory->info.path, "/") == 0 ? 1 : strlen(directory->info.path) + 1;
    for (const struct file_info *end = next + count; next < end;) {
        struct slice name = { next->path + name_at, strcspn(next->path + name_at, "/") };
        struct fs_item child = fs_child(directory, arena_copy(arena, name), arena);
        child.exists = true;
        /* A key may hold //, that is, an empty name. */
        child.info.path = arena_copy(arena, (struct slice){ next->path, name_at + name.size });
        if (name.data[name.size])
            child.info = (struct file_info){ .path = child.info.path,
                                             .kind = ENTRY_DIRECTORY,
                                             .mode = 0777,
                                             .modified_ns = next->modified_ns };
        else
            child.info = *next++;
        child.knows_below = is_whole_tree;
        child.below = next;
        const char *inside = arena_printf(arena, "%s/", child.info.path);
        for (; child.info.kind == ENTRY_DIRECTORY && next < end &&
               text_starts_with(next->path, inside);
             next++)
            child.below_count++;
        vec_push(out, child);
    }
}

bool fs_children(struct fs_shell *shell, const struct fs_item *directory, bool deep, fs_items *out,
                 struct arena *arena)
{
    if (directory->knows_below) {
        group_children(directory, directory->below, directory->below_count, true, out, arena);
        return true;
    }
    const struct file_ops *ops = directory->ops;
    bool is_whole_tree = deep && ops->list_tree;
    file_infos listed = { 0 };
    struct err err;
    int rc =
        (is_whole_tree ? ops->list_tree : ops->list)(directory->info.path, &listed, arena, &err);
    if (rc < 0) {
        fs_fail_with(shell, directory->shown, &err);
    } else if (listed.count) {
        size_t size = listed.count * sizeof *listed.items;
        struct file_info *kept = memcpy(arena_alloc(arena, size), listed.items, size);
        qsort(kept, listed.count, sizeof *kept, compare_in_tree);
        group_children(directory, kept, listed.count, is_whole_tree, out, arena);
    }
    vec_free(&listed);
    return rc == 0;
}

void fs_walk(struct fs_shell *shell, const struct fs_item *top, fs_visit_fn *visit, void *context)
{
    visit(shell, top, context);
    struct arena arena = { 0 };
    fs_items children = { 0 };
    if (fs_is_directory(top) && fs_children(shell, top, true, &children, &arena))
        VEC_EACH (child, &children) {
            if (child->info.is_link)
                visit(shell, child, context);
            else
                fs_walk(shell, child, visit, context);
        }
    vec_free(&children);
    arena_free(&arena);
}

static bool is_bucket(const char *path)
{
    return !strchr(storage_place(path), '/');
}

bool fs_check_parent(struct fs_shell *shell, const struct fs_item *item, bool may_be_missing)
{
    /* A store has no directories to make, but would put a key below a file, and hide one of them.
     */
    may_be_missing |= !item->ops->rename;
    if (is_bucket(item->info.path))
        return true;
    char *path = path_parent(item->info.path);
    struct fs_item parent = item_at(path, item->shown);
    bool ok = fs_describe(shell, &parent, &shell->session.arena);
    if (ok && !parent.exists && may_be_missing) {
        ok = fs_check_parent(shell, &parent, true);
    } else if (ok && !fs_is_directory(&parent)) {
        fs_fail_at(shell, item->shown, strerror(parent.exists ? ENOTDIR : ENOENT));
        ok = false;
    }
    free(path);
    return ok;
}

static bool is_at(const struct fs_item *item, const char *place, struct arena *arena)
{
    struct err ignored;
    struct file_info info;
    const char *path =
        place ? storage_resolve(place, &(struct settings){ 0 }, arena, &ignored) : NULL;
    if (!path || storage_of(path)->files != item->ops)
        return false;
    return strcmp(storage_place(path), storage_place(item->info.path)) == 0 ||
           (item->info.identity && !item->info.is_link &&
            item->ops->describe(path, &info, arena, &ignored) == 0 &&
            info.identity == item->info.identity);
}

bool fs_check_removable(struct fs_shell *shell, const struct fs_item *item)
{
    struct arena *arena = &shell->session.arena;
    const struct settings *settings = &shell->session.settings;
    const char *name = path_name(item->shown);
    if (!fs_is_directory(item))
        return true;
    if (is_bucket(item->info.path) || is_at(item, "/", arena) ||
        is_at(item, settings_text(settings, SETTING_HDFS_ROOT), arena) ||
        is_at(item, hdfs_root_of(item->shown, settings, arena), arena))
        fs_fail_at(shell, item->shown, "Is the root of a file system; name what is in it instead");
    else if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
        fs_fail_at(shell, item->shown, "Ends in . or ..; give the directory's name instead");
    else
        return true;
    return false;
}
