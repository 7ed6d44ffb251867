/* Writing for `weft fs` on a local or mounted file system: all of the bytes, or none. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "storage/posix.h"

int rename_without_replacing(const char *from, const char *to)
{
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0)
        return 0;
    if (errno != EINVAL)
        return -1;
    /* NFS lacks the flag, but link() replaces nothing either. It does not take a directory, for
     * which a plain rename replaces only an empty one. */
    if (link(from, to) == 0)
        return unlink(from);
    return errno == EEXIST ? -1 : rename(from, to);
}

int posix_sync_parent(const char *path, struct err *err)
{
    char *parent = path_parent(path);
    int rc = file_sync(parent, err);
    free(parent);
    return rc < 0 && err->sys_errno != EACCES ? -1 : 0; /* a drop box cannot be opened */
}

struct whole_file {
    struct byte_sink sink;
    struct byte_sink *partial;
    char *partial_path, *path;
    bool replace;
};

static int write_partial(struct byte_sink *sink, struct slice bytes, struct err *err)
{
    struct byte_sink *partial = CONTAINER_OF(sink, struct whole_file, sink)->partial;
    return partial->write(partial, bytes, err);
}

static int give_name(const struct whole_file *file, struct err *err)
{
    if ((file->replace ? rename : rename_without_replacing)(file->partial_path, file->path) == 0)
        return posix_sync_parent(file->path, err);
    err_format_errno(err, errno, "%s", file->path);
    (void)unlink(file->partial_path);
    return -1;
}

static int close_whole(struct byte_sink *sink, bool keep, struct err *err)
{
    struct whole_file *file = CONTAINER_OF(sink, struct whole_file, sink);
    int rc = file->partial->close(file->partial, keep, err);
    if (rc == 0 && keep)
        rc = give_name(file, err);
    free(file->partial_path);
    free(file->path);
    free(file);
    return rc;
}

struct byte_sink *posix_write_whole(const struct write_request *request, struct err *err)
{
    /* As with cp, a file that is replaced keeps its permissions and the links to its name. */
    struct stat old;
    char *path = request->replace ? realpath(request->path, NULL) : NULL;
    bool has_old = path && stat(path, &old) == 0;
    path = path ? path : xstrdup(request->path);
    char *partial_path = partial_path_beside(path);
    int fd = has_old && access(path, W_OK) < 0
                 ? -1
                 : open(partial_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                        has_old ? 0600 : request->mode);
    if (fd < 0) {
        err_format_errno(err, errno, "%s", request->path);
        free(partial_path);
        free(path);
        return NULL;
    }
    if (has_old) {
        bool same_group =
            fchown(fd, old.st_uid, old.st_gid) == 0 || fchown(fd, -1, old.st_gid) == 0;
        (void)fchmod(fd, old.st_mode & (same_group ? ACCESSPERMS : S_IRWXU | S_IRWXO));
    }
    struct whole_file *file = xmalloc(sizeof *file);
    *file = (struct whole_file){ { write_partial, close_whole },
                                 posix_sink_of(fd, xstrdup(partial_path)),
                                 partial_path,
                                 path,
                                 request->replace };
    return &file->sink;
}

struct appender {
    struct byte_sink sink;
    int fd;
    off_t start;
    uint64_t added;
};

static int append_bytes(struct byte_sink *sink, struct slice bytes, struct err *err)
{
    struct appender *file = CONTAINER_OF(sink, struct appender, sink);
    for (ssize_t put; bytes.size; bytes = slice_from(bytes, (size_t)put), file->added += put)
        if ((put = write(file->fd, bytes.data, bytes.size)) < 0)
            return err_sys(err, errno, "write");
    return 0;
}

static int close_appender(struct byte_sink *sink, bool keep, struct err *err)
{
    struct appender *file = CONTAINER_OF(sink, struct appender, sink);
    int rc = keep && fsync(file->fd) < 0 ? err_sys(err, errno, "sync") : 0;
    /* Not if a program that ignores the lock has added bytes of its own. */
    if ((!keep || rc < 0) && lseek(file->fd, 0, SEEK_END) == file->start + (off_t)file->added)
        (void)!ftruncate(file->fd, file->start);
    (void)close(file->fd);
    free(file);
    return rc;
}

struct byte_sink *posix_append(const char *path, struct err *err)
{
    int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (fd < 0 || flock(fd, LOCK_EX) < 0) {
        err_format_errno(err, errno, "%s", path);
        if (fd >= 0)
            (void)close(fd);
        return NULL;
    }
    struct appender *file = xmalloc(sizeof *file);
    *file = (struct appender){ { append_bytes, close_appender }, fd, lseek(fd, 0, SEEK_END), 0 };
    return &file->sink;
}
