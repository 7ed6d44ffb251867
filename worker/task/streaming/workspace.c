#include "worker/task/streaming/workspace.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "codec/unpack.h"
#include "streaming/job.h"

#define ARCHIVE_PREFIX STREAMING_ARCHIVES_DIR "/"

char *workspace_staged_path(const struct task *task, const char *name)
{
    return arena_printf(task->arena, "%s/" JOB_FILES_DIR "/%s", task->context->launch->job_dir,
                        name);
}

/* The rename keeps what a killed task left half done from being taken for the whole. */
static int unpack_whole(const char *archive, const char *target, struct arena *arena,
                        struct err *err)
{
    const char *partial = arena_printf(arena, "%s.partial", target);
    if (dir_remove(partial, err) < 0 ||
        unpack_archive(archive, partial, UNPACK_DEFAULT_LIMITS, err) < 0)
        return -1;
    return rename(partial, target) < 0 ? err_sys(err, errno, "create %s", target) : 0;
}

static int unpack_once(const char *archive, const char *target, struct arena *arena,
                       struct err *err)
{
    if (access(target, F_OK) == 0)
        return 0;
    int lock = open(archive, O_RDONLY | O_CLOEXEC), rc = 0;
    if (lock < 0 || flock(lock, LOCK_EX) < 0)
        rc = err_sys(err, errno, "lock %s", archive);
    else if (access(target, F_OK) < 0)
        rc = unpack_whole(archive, target, arena, err);
    if (lock >= 0)
        (void)close(lock);
    return rc;
}

static int add_link(const struct workspace *workspace, const char *name, const char *target,
                    struct arena *arena, struct err *err)
{
    const char *link = arena_printf(arena, "%s/%s", workspace->directory, name);
    return symlink(target, link) < 0 && errno != EEXIST ? err_sys(err, errno, "create %s", link)
                                                        : 0;
}

static int add_archive(const struct workspace *workspace, const struct task *task, size_t index,
                       struct err *err)
{
    const char *staged = task->context->spec->files[index]->name;
    const char *name = staged + strlen(ARCHIVE_PREFIX);
    const char *target =
        arena_printf(task->arena, "%s/archive-%zu", task->context->launch->job_dir, index);
    if (unpack_once(workspace_staged_path(task, staged), target, task->arena, err) < 0)
        return err_wrap(err, "-archives %s", name);
    task_show_activity(task);
    return add_link(workspace, name, target, task->arena, err);
}

static int make_directory(const char **path, const struct task *task, const char *suffix,
                          struct err *err)
{
    *path = arena_printf(task->arena, "%s/%s.%s", task->context->launch->job_dir, task->name.text,
                         suffix);
    return mkdir(*path, 0700) < 0 ? err_sys(err, errno, "create %s", *path) : 0;
}

int workspace_create(struct workspace *workspace, const struct task *task, struct err *err)
{
    if (make_directory(&workspace->directory, task, "work", err) < 0 ||
        make_directory(&workspace->temporary, task, "tmp", err) < 0)
        return -1;
    const Pb__JobSpec *spec = task->context->spec;
    struct slice linked = SLICE_EMPTY; /* the files of a directory follow each other */
    int rc = 0;
    for (size_t i = 0; rc == 0 && i < spec->n_files; i++) {
        const char *staged = spec->files[i]->name;
        struct slice top = { staged, strcspn(staged, "/") };
        if (text_starts_with(staged, ARCHIVE_PREFIX)) {
            rc = add_archive(workspace, task, i, err);
        } else if (!slice_equal(top, linked)) {
            const char *name = arena_copy(task->arena, top);
            rc = add_link(workspace, name, workspace_staged_path(task, name), task->arena, err);
        }
        linked = top;
    }
    return rc;
}

static void remove_directory(const char *path)
{
    struct err ignored; /* the job's directory is swept at its end */
    if (path && rmdir(path) < 0)
        (void)dir_remove(path, &ignored);
}

void workspace_remove(const struct workspace *workspace)
{
    remove_directory(workspace->directory);
    remove_directory(workspace->temporary);
}
