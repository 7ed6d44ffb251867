/* Output to a local or mounted file system. The staging directory holds one directory for each
 * attempt, and "output-EPOCH" for each AppMaster that gathered. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "storage/posix.h"

/* Parents of the output are made only when it is published, so a failed job leaves none. */
static char *nearest_existing_parent(const char *path)
{
    char *parent = path_parent(path);
    if (access(parent, F_OK) == 0 || errno != ENOENT || strcmp(parent, path) == 0)
        return parent;
    char *higher = nearest_existing_parent(parent);
    free(parent);
    return higher;
}

int posix_check_output(const char *output, struct err *err)
{
    struct stat status;
    if (lstat(output, &status) == 0)
        return err_set(err, ERR_INVALID, "output %s already exists; remove it or name another",
                       output);
    if (errno != ENOENT)
        return err_sys(err, errno, "output %s", output);
    char *parent = nearest_existing_parent(output);
    int rc = access(parent, W_OK | X_OK) < 0
                 ? err_sys(err, errno, "output %s: cannot write in %s", output, parent)
                 : 0;
    free(parent);
    return rc;
}

char *posix_staging_path(const char *output, const char *job, struct arena *arena)
{
    char *parent = nearest_existing_parent(output);
    /* Private clusters that start in the same millisecond give out the same job id. */
    char *staging = arena_printf(arena, "%s/" STAGING_PREFIX "%s-%08x", parent, job, arc4random());
    free(parent);
    return staging;
}

int posix_prepare(const char *staging, struct err *err)
{
    return mkdir(staging, 0777) < 0 ? err_sys(err, errno, "create %s", staging) : 0;
}

/* The directory around a lent staging place, to free; or NULL. */
static char *outer_place(const char *staging)
{
    char *parent = path_parent(staging);
    if (text_starts_with(path_name(parent), STAGING_PREFIX "job_"))
        return parent;
    free(parent);
    return NULL;
}

/* The output's nearest parent that existed at submission. Returns a string to free. */
static char *holder_of(const char *staging)
{
    char *outer = outer_place(staging), *holder = path_parent(outer ? outer : staging);
    free(outer);
    return holder;
}

/* Making the staging place proves that right only for the uid that made it. */
static int check_can_publish(const char *staging, struct err *err)
{
    char *holder = holder_of(staging);
    int rc = access(holder, W_OK | X_OK) < 0
                 ? err_sys(err, errno, "the job runs as uid %u, which cannot write in %s", getuid(),
                           holder)
                 : 0;
    free(holder);
    return rc;
}

int posix_check_staging(const char *staging, struct err *err)
{
    if (access(staging, W_OK | X_OK) == 0)
        return check_can_publish(staging, err);
    if (errno != ENOENT)
        return err_sys(err, errno, "this worker cannot write in %s", staging);
    return err_set(err, ERR_NOT_FOUND,
                   "this worker does not see %s, which the client made; the output must be on "
                   "storage that the client and all workers share, at the same path",
                   staging);
}

static int copy_bytes(int from, int to)
{
    ssize_t moved;
    while ((moved = sendfile(to, from, NULL, GIB)) > 0 || (moved < 0 && errno == EINTR))
        ;
    return moved < 0 ? -1 : fsync(to);
}

/* Some file systems have no hard links. Moving the file instead would let an AppMaster that has
 * been replaced take it from its successor. Returns -1 with errno set. */
static int link_or_copy(const char *from_path, const char *to_path)
{
    if (link(from_path, to_path) == 0)
        return 0;
    int from = open(from_path, O_RDONLY | O_CLOEXEC);
    if (from < 0)
        return -1;
    int to = open(to_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    int cause = to < 0 || copy_bytes(from, to) < 0 ? errno : 0;
    if (to >= 0 && close(to) < 0 && !cause)
        cause = errno;
    (void)close(from);
    errno = cause;
    return cause ? -1 : 0;
}

static int link_contents(const char *from, const char *to, bool is_nested, struct err *err);

/* weft has synced those as it closed them. */
static bool is_part(const char *path)
{
    const char *number = path_name(path);
    if (!text_starts_with(number, "part-"))
        return false;
    number += strlen("part-");
    return *number >= '0' && *number <= '9';
}

/* A streaming command may add files and directories of its own. Tasks can share a directory. */
static int link_entry(const char *from, const char *to, bool is_nested, struct err *err)
{
    struct stat status = { 0 };
    bool is_directory = lstat(from, &status) == 0 && S_ISDIR(status.st_mode);
    bool is_new = is_directory ? mkdir(to, 0777) == 0 : link_or_copy(from, to) == 0;
    if (!is_new && errno != EEXIST)
        return err_sys(err, errno, "gather %s", from);
    if (is_directory && lstat(to, &status) == 0 && S_ISDIR(status.st_mode))
        return link_contents(from, to, true, err) < 0 ? -1 : file_sync(to, err);
    if (is_new)
        return S_ISREG(status.st_mode) && (is_nested || !is_part(to)) ? file_sync(to, err) : 0;
    return err_set(err, ERR_INVALID,
                   "two tasks wrote an output file named %s; put the task's number in its name",
                   path_name(from));
}

static int link_contents(const char *from, const char *to, bool is_nested, struct err *err)
{
    struct arena arena = { 0 };
    char **names = storage_posix.list(from, &arena, err);
    int rc = names ? 0 : -1;
    for (; rc == 0 && *names; names++)
        rc = link_entry(arena_printf(&arena, "%s/%s", from, *names),
                        arena_printf(&arena, "%s/%s", to, *names), is_nested, err);
    arena_free(&arena);
    return rc;
}

char *posix_gathered_path(const char *staging, const Pb__CommitRecord *commit)
{
    return xasprintf("%s/output-%u", staging, commit->epoch);
}

int posix_gather(const char *staging, const struct id_text *attempts, size_t count,
                 Pb__CommitRecord *commit, struct err *err)
{
    char *gathered = posix_gathered_path(staging, commit),
         *marker = xasprintf("%s/_SUCCESS", gathered);
    struct stat status;
    int rc = 0;
    if (mkdir(gathered, 0777) < 0 || stat(gathered, &status) < 0)
        rc = err_sys(err, errno, "create %s", gathered);
    else
        commit->identity = status.st_ino;
    for (size_t i = 0; rc == 0 && i < count; i++) {
        char *attempt = xasprintf("%s/%s", staging, attempts[i].text);
        rc = link_contents(attempt, gathered, false, err);
        free(attempt);
    }
    if (rc == 0 && (file_create(marker, 0666, SLICE_EMPTY, err) < 0 ||
                    file_sync(gathered, err) < 0 || file_sync(staging, err) < 0))
        rc = -1;
    free(marker);
    free(gathered);
    return rc;
}

/* Syncs each directory from the one that holds `path` up to `top`. */
static int sync_parents(const char *path, const char *top, struct err *err)
{
    char *parent = path_parent(path);
    int rc = file_sync(parent, err);
    if (rc == 0 && strlen(parent) > strlen(top))
        rc = sync_parents(parent, top, err);
    free(parent);
    return rc;
}

int posix_publish(const char *staging, const Pb__CommitRecord *commit, const char *output,
                  struct err *err)
{
    char *gathered = posix_gathered_path(staging, commit);
    char *parent = path_parent(output), *top = holder_of(staging);
    int rc = dir_create(parent, 0777, err);
    if (rc == 0 && rename_without_replacing(gathered, output) < 0) {
        int cause = errno;
        struct stat status;
        if (lstat(output, &status) < 0)
            rc = err_sys(err, cause, "rename %s to %s", gathered, output);
        else if (status.st_ino != commit->identity) /* else a predecessor has published it */
            rc = err_set(err, ERR_INVALID, "output %s was made by someone else while the job ran",
                         output);
    }
    if (rc == 0)
        rc = sync_parents(output, top, err);
    free(top);
    free(parent);
    free(gathered);
    return rc;
}

int posix_discard(const char *staging, struct err *err)
{
    /* The path may have come from another process. */
    if (!text_starts_with(path_name(staging), STAGING_PREFIX))
        return err_set(err, ERR_INVALID, "%s is not a staging directory", staging);
    int rc = -1;
    /* An attempt that is being killed may still add a file. */
    for (int tries = 0; rc < 0 && tries < 5; tries++)
        rc = dir_remove(staging, err);
    char *outer = outer_place(staging);
    if (outer)
        (void)rmdir(outer); /* in a sticky directory only the client can */
    free(outer);
    return rc;
}
