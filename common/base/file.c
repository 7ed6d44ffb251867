#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <linux/magic.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

ssize_t file_read_at(int fd, void *into, size_t size, uint64_t offset)
{
    size_t done = 0;
    while (done < size) {
        ssize_t got = pread(fd, (char *)into + done, size - done, (off_t)(offset + done));
        if (got == 0)
            break;
        if (got < 0 && errno != EINTR)
            return -1;
        done += got > 0 ? (size_t)got : 0;
    }
    return (ssize_t)done;
}

int file_write_at(int fd, struct slice bytes, uint64_t offset)
{
    for (size_t done = 0; done < bytes.size;) {
        ssize_t put = pwrite(fd, bytes.data + done, bytes.size - done, (off_t)(offset + done));
        if (put < 0 && errno != EINTR)
            return -1;
        done += put > 0 ? (size_t)put : 0;
    }
    return 0;
}

int file_read_rest(int fd, size_t limit, struct buf *out, struct err *err)
{
    for (size_t start = out->size;;) {
        ssize_t got = read(fd, buf_reserve(out, 64 * KIB), 64 * KIB);
        if (got == 0)
            return 0;
        if (got < 0 && errno != EINTR)
            return err_sys(err, errno, "read");
        out->size += got > 0 ? (size_t)got : 0;
        if (out->size - start > limit)
            return err_set(err, ERR_INVALID, "larger than the limit of %zu bytes", limit);
    }
}

int file_read(const char *path, size_t limit, struct buf *out, struct err *err)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return err_sys(err, errno, "%s", path);
    int rc = file_read_rest(fd, limit, out, err);
    (void)close(fd);
    return rc < 0 ? err_wrap(err, "%s", path) : 0;
}

void file_read_tail(const char *path, size_t limit, struct buf *out)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (fd < 0)
        return;
    off_t end = lseek(fd, 0, SEEK_END);
    size_t size = end > 0 ? min_u64((uint64_t)end, limit) : 0;
    ssize_t got = file_read_at(fd, buf_reserve(out, size), size, (uint64_t)end - size);
    out->size += got > 0 ? (size_t)got : 0;
    (void)close(fd);
}

int file_read_piece(const char *path, uint64_t offset, size_t limit, struct buf *out,
                    struct err *err)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t got = fd < 0 ? -1 : file_read_at(fd, buf_reserve(out, limit), limit, offset);
    int rc = got < 0 ? err_sys(err, errno, "read %s", path) : 0;
    out->size += got > 0 ? (size_t)got : 0;
    if (fd >= 0)
        (void)close(fd);
    return rc;
}

static int write_and_close(int fd, const char *path, uint64_t offset, struct slice bytes,
                           struct err *err)
{
    int rc = file_write_at(fd, bytes, offset) < 0 ? err_sys(err, errno, "write %s", path) : 0;
    return close(fd) < 0 && rc == 0 ? err_sys(err, errno, "write %s", path) : rc;
}

int file_write_piece(const char *path, mode_t mode, uint64_t offset, struct slice bytes,
                     struct err *err)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, mode);
    return fd < 0 ? err_sys(err, errno, "write %s", path)
                  : write_and_close(fd, path, offset, bytes, err);
}

int file_create(const char *path, mode_t mode, struct slice bytes, struct err *err)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (fd < 0)
        return err_sys(err, errno, "create %s", path);
    if (write_and_close(fd, path, 0, bytes, err) == 0)
        return 0;
    (void)unlink(path);
    return -1;
}

int file_sync(const char *path, struct err *err)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return err_sys(err, errno, "open %s", path);
    /* EINVAL: this file system has no way to sync a directory. */
    int rc = fsync(fd) < 0 && errno != EINVAL ? err_sys(err, errno, "sync %s", path) : 0;
    (void)close(fd);
    return rc;
}

int dir_create(const char *path, mode_t mode, struct err *err)
{
    int rc = mkdir(path, mode);
    if (rc < 0 && errno == ENOENT && strchr(path, '/')) {
        char *parent = path_parent(path);
        rc = dir_create(parent, mode, err);
        free(parent);
        if (rc < 0)
            return -1;
        rc = mkdir(path, mode);
    }
    if (rc == 0)
        return 0;
    int cause = errno;
    struct stat status;
    bool leads_nowhere = stat(path, &status) < 0;
    if (!leads_nowhere && S_ISDIR(status.st_mode))
        return 0;
    return err_sys(err, cause, "create directory %s%s", path,
                   leads_nowhere && cause == EEXIST ? " (a broken symbolic link)" : "");
}

int dir_remove(const char *path, struct err *err)
{
    char *roots[] = { (char *)path, NULL };
    FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV, NULL);
    if (!walk)
        return err_sys(err, errno, "remove %s", path);
    int rc = 0;
    for (FTSENT *entry; (entry = fts_read(walk));) {
        if (entry->fts_info == FTS_D) {
            /* Tasks and unpacked archives leave directories that are closed even to their owner. */
            if ((entry->fts_statp->st_mode & S_IRWXU) != S_IRWXU)
                (void)chmod(entry->fts_path, S_IRWXU);
            continue;
        }
        bool is_directory = entry->fts_info == FTS_DP || entry->fts_info == FTS_DNR;
        if (unlinkat(AT_FDCWD, entry->fts_path, is_directory ? AT_REMOVEDIR : 0) < 0 &&
            errno != ENOENT && rc == 0)
            rc = err_sys(err, errno, "remove %s", entry->fts_path);
    }
    (void)fts_close(walk);
    return rc;
}

int dir_lock(const char *path, struct err *err)
{
    char *lock = xasprintf("%s/lock", path);
    int fd = open(lock, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0) {
        err_format_errno(err, errno, "create %s", lock);
    } else if (flock(fd, LOCK_EX | LOCK_NB) < 0) {
        if (errno == EWOULDBLOCK)
            err_format(err, ERR_INVALID,
                       "%s is in use by another weft process; give each its own directory", path);
        else
            err_format_errno(err, errno, "lock %s", lock);
        (void)close(fd);
        fd = -1;
    }
    free(lock);
    return fd;
}

char *path_absolute(const char *path, struct err *err)
{
    char *base = path[0] == '/' ? xstrdup("") : getcwd(NULL, 0);
    if (!base) {
        err_format_errno(err, errno, "find the current directory");
        return NULL;
    }
    char *joined = xasprintf("%s/%s", base, path), *rest = joined;
    struct buf clean = { 0 };
    for (const char *name; (name = strsep(&rest, "/"));)
        if (*name && strcmp(name, ".") != 0)
            buf_printf(&clean, "/%s", name);
    if (!clean.size)
        buf_append_byte(&clean, '/');
    free(joined);
    free(base);
    return buf_text(&clean);
}

char *path_parent(const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!slash)
        return xstrdup(".");
    return xasprintf("%.*s", slash == path ? 1 : (int)(slash - path), path);
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool path_stays_inside(const char *path)
{
    for (size_t size;; path += size + 1) {
        size = strcspn(path, "/");
        if (size <= 2 && strspn(path, ".") == size)
            return false;
        if (!path[size])
            return true;
    }
}

bool path_is_in_memory(const char *path)
{
    struct statfs system;
    return statfs(path, &system) == 0 &&
           (system.f_type == TMPFS_MAGIC || system.f_type == RAMFS_MAGIC);
}

bool path_is_within(const char *path, const char *directory)
{
    size_t size = strlen(directory);
    while (size && directory[size - 1] == '/')
        size--;
    return *directory && strncmp(path, directory, size) == 0 && (!path[size] || path[size] == '/');
}
