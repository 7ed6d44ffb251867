#include "client/fs/copy.h"

#include <errno.h>
#include <sys/stat.h>

#include "client/fs/pour.h"

#define SUCCESS_MARKER "_SUCCESS"

struct copy {
    struct fs_shell *shell;
    struct copy_options options;
    struct arena arena;
    fs_items copied; /* for a move: each directory after what is in it */
};

/* The directories being read and written, to catch a link that leads back to one. */
struct ancestor {
    uint64_t source, target;
    bool behind_link; /* so what is in it does not belong to the tree */
    bool is_private;  /* nobody sees the target until all is copied */
    const struct ancestor *parent;
};

static bool copy_item(struct copy *copy, const struct fs_item *from, const struct fs_item *to,
                      const struct ancestor *parent);

static bool report(struct copy *copy, int rc, const struct fs_item *item, const struct err *err)
{
    if (rc < 0)
        fs_fail_with(copy->shell, item->shown, err);
    return rc == 0;
}

bool fs_check_file_target(struct fs_shell *shell, const struct fs_item *to, bool replace)
{
    if (to->exists && (!replace || to->info.kind != ENTRY_FILE)) {
        fs_fail_at(shell, to->shown,
                   !replace              ? strerror(EEXIST)
                   : fs_is_directory(to) ? strerror(EISDIR)
                                         : "Is not a regular file");
        return false;
    }
    return true;
}

static bool is_below(const char *path, const char *directory)
{
    return text_starts_with(path, directory) &&
           (text_ends_with(directory, "/") || path[strlen(directory)] == '/');
}

/* Also by way of links. */
static bool lies_inside(const char *path, const char *directory)
{
    if (*path != '/' || *directory != '/')
        return is_below(path, directory);
    char *parent = path_parent(path), *real_parent = realpath(parent, NULL);
    char *real = realpath(directory, NULL);
    bool inside =
        real && real_parent && (strcmp(real, real_parent) == 0 || is_below(real_parent, real));
    free(real);
    free(real_parent);
    free(parent);
    return inside;
}

static bool are_one(const struct fs_item *a, const struct fs_item *b)
{
    return a->ops == b->ops &&
           (strcmp(a->info.path, b->info.path) == 0 ||
            (a->info.identity && b->exists && a->info.identity == b->info.identity));
}

bool fs_check_apart(struct fs_shell *shell, const struct fs_item *from, const struct fs_item *to)
{
    const char *problem = are_one(from, to) ? "are identical"
                          : fs_is_directory(from) && lies_inside(to->info.path, from->info.path)
                              ? "is a subdirectory of itself"
                              : NULL;
    if (problem)
        fs_fail(shell, "`%s' to `%s': %s", from->shown, to->shown, problem);
    return !problem;
}

static bool preserve(struct copy *copy, const struct file_info *from, const struct fs_item *to)
{
    if (!copy->options.preserve || !to->ops->change)
        return true;
    struct file_change change = { .has_mode = from->owner != NULL,
                                  .mode = from->mode & ACCESSPERMS,
                                  .has_modified = true,
                                  .modified_ns = from->modified_ns,
                                  .has_accessed = from->accessed_ns != 0,
                                  .accessed_ns = from->accessed_ns };
    struct err err;
    return report(copy, to->ops->change(to->info.path, &change, &err), to, &err);
}

static bool copy_file(struct copy *copy, const struct fs_item *from, const struct fs_item *to)
{
    struct fs_shell *shell = copy->shell;
    if (!fs_check_file_target(shell, to, copy->options.replace))
        return false;
    bool is_file = from->info.kind == ENTRY_FILE;
    /* Whoever could not read the original cannot read the copy. */
    struct write_request request = { to->info.path, copy->options.replace,
                                     is_file ? from->info.size : 0,
                                     is_file ? (from->info.mode & ACCESSPERMS) | S_IWUSR : 0666 };
    struct err err;
    if (from->ops == to->ops && to->ops->copy)
        return report(copy, to->ops->copy(&from->info, &request, &err), to, &err);
    struct pouring into = { .sink = to->ops->write(&request, &err), .sink_name = to->shown };
    return report(copy, into.sink ? 0 : -1, to, &err) &&
           fs_finish(shell, &into, fs_pour(shell, fs_open(shell, from, 0), from->shown, &into));
}

static bool copy_child(struct copy *copy, const struct fs_item *child, const struct fs_item *to,
                       const struct ancestor *self, struct arena *arena)
{
    struct fs_item target = fs_child(to, path_name(child->info.path), arena);
    const char *name = path_name(child->info.path);
    if (!*name || !path_stays_inside(name)) /* a store allows such keys */
        fs_fail_at(copy->shell, child->shown, "Cannot be the name of a file");
    else if (child->info.kind == ENTRY_OTHER)
        fs_fail_at(copy->shell, child->shown, "Is a broken link, a pipe or a device");
    else if (!to->exists || fs_describe(copy->shell, &target, arena))
        return (!target.exists || fs_check_apart(copy->shell, child, &target)) &&
               copy_item(copy, child, &target, self);
    return false;
}

static bool copy_children(struct copy *copy, const struct fs_item *from, const struct fs_item *to,
                          const struct ancestor *self)
{
    struct arena arena = { 0 };
    fs_items children = { 0 };
    const struct fs_item *marker = NULL;
    struct err err;
    bool ok = fs_children(copy->shell, from, true, &children, &arena);
    if (ok && !children.count)
        ok = report(copy, to->ops->make_directory(to->info.path, &err), to, &err);
    VEC_EACH (child, &children) {
        if (strcmp(path_name(child->info.path), SUCCESS_MARKER) == 0)
            marker = child;
        else if ((ok || !self->is_private) && !fs_is_interrupted())
            ok = copy_child(copy, child, to, self, &arena) && ok;
    }
    ok = ok && !fs_is_interrupted() && (!marker || copy_child(copy, marker, to, self, &arena));
    vec_free(&children);
    arena_free(&arena);
    return ok;
}

/* As closed to others as the original is. */
static bool make_like(struct copy *copy, const struct fs_item *from, const struct fs_item *to,
                      uint64_t *identity)
{
    struct file_info made;
    struct err err;
    if (!report(copy, to->ops->make_directory(to->info.path, &err), to, &err) ||
        !report(copy, to->ops->describe(to->info.path, &made, &copy->arena, &err), to, &err))
        return false;
    *identity = made.identity;
    struct file_change change = { .has_mode = true,
                                  .mode = made.mode & (from->info.mode | S_IRWXU | S_ISGID) };
    return change.mode == made.mode ||
           report(copy, to->ops->change(to->info.path, &change, &err), to, &err);
}

static bool copy_privately(struct copy *copy, const struct fs_item *from, const struct fs_item *to,
                           struct ancestor *self)
{
    struct fs_item partial = *to;
    char *path = partial_path_beside(to->info.path);
    partial.info = (struct file_info){ .path = path, .kind = ENTRY_DIRECTORY };
    self->is_private = true;
    struct err err;
    bool ok = make_like(copy, from, &partial, &self->target) &&
              copy_children(copy, from, &partial, self) &&
              report(copy, to->ops->rename(path, to->info.path, &err), to, &err);
    if (!ok)
        (void)dir_remove(path, &err);
    free(path);
    return ok;
}

static bool copy_directory(struct copy *copy, const struct fs_item *from, const struct fs_item *to,
                           const struct ancestor *parent)
{
    uint64_t identity = from->info.identity;
    for (const struct ancestor *above = parent; identity && above; above = above->parent)
        if (identity == above->source || identity == above->target) {
            fs_fail_at(copy->shell, from->shown,
                       "Is a link to a directory that is part of this copy");
            return false;
        }
    if (to->exists && !fs_is_directory(to)) {
        fs_fail_at(copy->shell, to->shown, "Is not a directory");
        return false;
    }
    struct ancestor self = { identity, to->info.identity,
                             from->info.is_link || (parent && parent->behind_link),
                             parent && parent->is_private, parent };
    if (to->exists || !to->ops->rename)
        return copy_children(copy, from, to, &self);
    if (!self.is_private)
        return copy_privately(copy, from, to, &self);
    return make_like(copy, from, to, &self.target) && copy_children(copy, from, to, &self);
}

static bool copy_item(struct copy *copy, const struct fs_item *from, const struct fs_item *to,
                      const struct ancestor *parent)
{
    if (!(fs_is_directory(from) ? copy_directory(copy, from, to, parent)
                                : copy_file(copy, from, to)))
        return false;
    if (copy->options.move && !(parent && parent->behind_link)) {
        struct fs_item kept = { .shown = arena_strdup(&copy->arena, from->shown),
                                .ops = from->ops,
                                .info = from->info };
        kept.info.path = arena_strdup(&copy->arena, from->info.path);
        vec_push(&copy->copied, kept);
    }
    return preserve(copy, &from->info, to);
}

static bool has_changed(const struct fs_item *was, const struct fs_item *now)
{
    const struct file_info *a = &was->info, *b = &now->info;
    if (a->is_link || b->is_link)
        return a->is_link != b->is_link;
    /* A store's listing may be exact to the millisecond, and its answer on one key is not. */
    int64_t slack_ns = now->ops->rename ? 0 : 1000000000;
    return a->kind != b->kind ||
           (a->kind == ENTRY_FILE &&
            (a->size != b->size || llabs(a->modified_ns - b->modified_ns) > slack_ns));
}

/* One by one, so that what has been added or rewritten since is not lost. */
static void remove_copied(struct copy *copy)
{
    VEC_EACH (was, &copy->copied) {
        struct fs_item now = *was;
        struct err err;
        if (was->info.kind == ENTRY_OTHER || !fs_describe(copy->shell, &now, &copy->arena) ||
            !now.exists)
            continue;
        if (has_changed(was, &now))
            fs_fail_at(copy->shell, was->shown, "Changed while it was copied, so it is kept");
        else
            (void)report(copy, now.ops->remove(&now.info, false, &err), was, &err);
    }
}

void fs_copy(struct fs_shell *shell, const struct fs_item *from, const struct fs_item *to,
             struct copy_options options)
{
    struct copy copy = { .shell = shell, .options = options };
    bool merges = fs_is_directory(from) && fs_is_directory(to);
    if ((merges || options.replace || fs_check_file_target(shell, to, false)) &&
        (!options.move || fs_check_removable(shell, from)) && fs_check_apart(shell, from, to) &&
        copy_item(&copy, from, to, NULL))
        remove_copied(&copy);
    vec_free(&copy.copied);
    arena_free(&copy.arena);
}

void fs_move(struct fs_shell *shell, const struct fs_item *from, const struct fs_item *to)
{
    if (!fs_check_removable(shell, from) || !fs_check_file_target(shell, to, false) ||
        !fs_check_apart(shell, from, to))
        return;
    struct err err = { .sys_errno = EXDEV };
    if (from->ops == to->ops && to->ops->rename &&
        to->ops->rename(from->info.path, to->info.path, &err) == 0)
        return;
    if (err.sys_errno == EXDEV)
        fs_copy(shell, from, to, (struct copy_options){ .preserve = true, .move = true });
    else
        fs_fail_with(shell, err.sys_errno == EEXIST ? to->shown : from->shown, &err);
}
