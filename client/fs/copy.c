#include "client/fs/copy.h"

#include <errno.h>
#include <sys/stat.h>

#include "client/fs/pour.h"

struct copy {
    struct fs_shell *shell;
    struct copy_options options;
    const struct fs_item *top; /* of what is copied */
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

/* Also by way of links. */
static bool lies_inside(const char *path, const char *directory)
{
    if (*path != '/' || *directory != '/')
        return path_is_within(storage_place(path), storage_place(directory));
    char *parent = path_parent(path), *real_parent = realpath(parent, NULL);
    char *real = realpath(directory, NULL);
    bool inside = real && real_parent && path_is_within(real_parent, real);
    free(real);
    free(real_parent);
    free(parent);
    return inside;
}

static bool are_one(const struct fs_item *a, const struct fs_item *b)
{
    return a->ops == b->ops &&
           (strcmp(storage_place(a->info.path), storage_place(b->info.path)) == 0 ||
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
                                     is_file ? (from->info.mode & ACCESSPERMS) | S_IWUSR : 0666 };
    struct err err;
    if (from->ops == to->ops && to->ops->copy)
        return report(copy, to->ops->copy(&from->info, &request, &err), to, &err);
    struct pouring into = { .sink = to->ops->write(&request, &err), .sink_name = to->shown };
    return report(copy, into.sink ? 0 : -1, to, &err) &&
           fs_finish(shell, &into, fs_pour(shell, fs_open(shell, from, 0), from->shown, &into));
}

/* A merge can lead back into the original, as that of d/d into . does if there is a d/d/d. */
static bool check_spares_original(struct copy *copy, const struct fs_item *from,
                                  const struct fs_item *to)
{
    if (!to->exists)
        return true;
    char *real = to->info.is_link ? realpath(to->info.path, NULL) : NULL;
    bool is_inside =
        are_one(copy->top, to) || lies_inside(real ? real : to->info.path, copy->top->info.path);
    free(real);
    if (is_inside)
        fs_fail(copy->shell, "`%s' to `%s': that is part of what is being copied", from->shown,
                to->shown);
    return !is_inside && fs_check_apart(copy->shell, from, to);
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
        return check_spares_original(copy, child, &target) && copy_item(copy, child, &target, self);
    return false;
}

static bool is_success_marker(const struct fs_item *item)
{
    return item->info.kind == ENTRY_FILE && strcmp(path_name(item->info.path), SUCCESS_MARKER) == 0;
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
        if (is_success_marker(child))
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
        if (from->info.version)
            kept.info.version = arena_strdup(&copy->arena, from->info.version);
        vec_push(&copy->copied, kept);
    }
    return preserve(copy, &from->info, to);
}

static bool has_changed(const struct fs_item *was, const struct fs_item *now)
{
    const struct file_info *a = &was->info, *b = &now->info;
    if (a->is_link || b->is_link)
        return a->is_link != b->is_link;
    if (a->kind != ENTRY_FILE || b->kind != ENTRY_FILE)
        return a->kind != b->kind;
    return a->size != b->size || a->identity != b->identity ||
           (a->version ? strcmp(a->version, b->version) != 0 : a->modified_ns != b->modified_ns);
}

static void remove_unchanged(struct copy *copy, const struct fs_item *was)
{
    struct fs_item now = *was;
    struct err err;
    /* In a store, a directory is no more once its files are gone, but for its markers. */
    bool is_prefix = was->info.kind == ENTRY_DIRECTORY && !was->ops->rename;
    if (was->info.kind == ENTRY_OTHER ||
        (!is_prefix && (!fs_describe(copy->shell, &now, &copy->arena) || !now.exists)))
        return;
    if (has_changed(was, &now))
        fs_fail_at(copy->shell, was->shown, "Changed while it was copied, so it is kept");
    else
        (void)report(copy, now.ops->remove(&now.info, false, &err), was, &err);
}

/* One by one, so that what has been added or rewritten since is not lost. */
static void remove_copied(struct copy *copy)
{
    VEC_EACH (was, &copy->copied)
        if (is_success_marker(was))
            remove_unchanged(copy, was);
    VEC_EACH (was, &copy->copied)
        if (!is_success_marker(was))
            remove_unchanged(copy, was);
}

void fs_copy(struct fs_shell *shell, const struct fs_item *from, const struct fs_item *to,
             struct copy_options options)
{
    struct copy copy = { .shell = shell, .options = options, .top = from };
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
