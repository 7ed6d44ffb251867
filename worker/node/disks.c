#include "worker/node/disks.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/vec.h"
#include "storage/storage.h"
#include "worker/node/job_dirs.h"
#include "worker/node/strays.h"

/* What one user has made impossible to remove must not keep the worker from everybody else. */
static int clear_root(const char *root, struct err *err)
{
    struct arena arena = { 0 };
    bool any_left = false;
    for (char **job = storage_posix.list(root, &arena, err); job && *job; job++) {
        const char *dir = arena_printf(&arena, "%s/%s", root, *job);
        if (job_dir_remove_own(dir, err) == 0) {
            (void)dir_remove(dir, err);
        } else {
            log_warn("%s", err->text);
            any_left = true;
        }
    }
    arena_free(&arena);
    return any_left ? 0 : dir_remove(root, err);
}

/* Other accounts have to pass through them, whatever the umask. */
static void create_parents(const char *dir)
{
    char *parent = path_parent(dir);
    if (access(parent, F_OK) < 0 && strcmp(parent, dir) != 0) {
        create_parents(parent);
        if (mkdir(parent, 0711) == 0)
            (void)chmod(parent, 0711);
    }
    free(parent);
}

/* The lock stays taken for as long as the process lives. */
static int open_disk(const char *dir, const char *root, bool is_first, struct err *err)
{
    create_parents(dir);
    int lock = dir_create(dir, 0700, err) < 0 ? -1 : dir_lock(dir, err);
    if (lock < 0)
        return -1;
    if (access(root, F_OK) == 0) /* a worker that stops in good order removes it */
        strays_kill(lock);
    if (clear_root(root, err) < 0 || dir_create(root, 0700, err) < 0) {
        (void)close(lock);
        return -1;
    }
    if (is_first)
        strays_mark(lock);
    return 0;
}

int disks_open(struct disks *disks, const char *const *dirs, struct err *err)
{
    VEC(char *) roots = { 0 };
    int rc = 0;
    for (; rc == 0 && *dirs; dirs++) {
        char *root = xasprintf("%s/weft-jobs", *dirs);
        if (open_disk(*dirs, root, !roots.count, err) == 0) {
            vec_push(&roots, root);
            continue;
        }
        free(root);
        bool is_taken = err->kind == ERR_INVALID;
        if (is_taken || !(roots.count || dirs[1]))
            rc = err_wrap(err, "--scratch");
        else
            log_warn("%s; leaving out %s until the worker is restarted", err->text, *dirs);
    }
    *disks = (struct disks){ roots.items, roots.count };
    return rc;
}

int disks_clear(const struct disks *disks, struct err *err)
{
    int rc = 0;
    for (size_t i = 0; i < disks->count; i++)
        if (clear_root(disks->roots[i], err) < 0)
            rc = -1;
    return rc;
}

char **disks_job_dirs(const struct disks *disks, const char *job, struct arena *arena)
{
    char **dirs = arena_array(arena, char *, disks->count);
    for (size_t i = 0; i < disks->count; i++)
        dirs[i] = arena_printf(arena, "%s/%s", disks->roots[i], job);
    return dirs;
}
