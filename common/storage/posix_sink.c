/* An attempt's output file on a local or mounted file system. */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "storage/posix.h"

/* Write-back starts this often, so that the final sync has little left to wait for. */
#define WRITE_BACK_BYTES (8 * MIB)
/* Past its start, a file leaves the page cache once it is on disk. Its pages are then used again
 * while they are warm, and do not push out map output that is still to be read. */
#define CACHED_BYTES (16 * MIB)
#define IN_FLIGHT_BYTES (32 * MIB)

struct posix_sink {
    struct byte_sink sink;
    char *path;
    int fd;
    uint64_t size, written_back, dropped;
};

static int drop_written_pages(struct posix_sink *file, uint64_t end, struct err *err)
{
    uint64_t start = max_u64(file->dropped, CACHED_BYTES);
    if (end <= start)
        return 0;
    /* An error that this reports, fsync() will not report again. */
    if (sync_file_range(file->fd, (off_t)start, (off_t)(end - start), SYNC_FILE_RANGE_WAIT_BEFORE) <
            0 &&
        errno != ENOSYS)
        return err_sys(err, errno, "sync %s", file->path);
    (void)posix_fadvise(file->fd, (off_t)start, (off_t)(end - start), POSIX_FADV_DONTNEED);
    file->dropped = end;
    return 0;
}

static int posix_write(struct byte_sink *sink, struct slice bytes, struct err *err)
{
    struct posix_sink *file = CONTAINER_OF(sink, struct posix_sink, sink);
    if (file_write_at(file->fd, bytes, file->size) < 0)
        return err_sys(err, errno, "write %s", file->path);
    file->size += bytes.size;
    uint64_t whole = file->size - file->size % WRITE_BACK_BYTES;
    if (whole > file->written_back) {
        (void)sync_file_range(file->fd, (off_t)file->written_back,
                              (off_t)(whole - file->written_back), SYNC_FILE_RANGE_WRITE);
        file->written_back = whole;
        if (whole >= CACHED_BYTES + IN_FLIGHT_BYTES)
            return drop_written_pages(file, whole - IN_FLIGHT_BYTES, err);
    }
    return 0;
}

static int posix_close(struct byte_sink *sink, bool keep, struct err *err)
{
    struct posix_sink *file = CONTAINER_OF(sink, struct posix_sink, sink);
    int rc = keep && fsync(file->fd) < 0 ? err_sys(err, errno, "sync %s", file->path) : 0;
    if (close(file->fd) < 0 && keep && rc == 0) /* some file systems report a full disk only here */
        rc = err_sys(err, errno, "close %s", file->path);
    if (!keep || rc < 0)
        (void)unlink(file->path);
    free(file->path);
    free(file);
    return rc;
}

struct byte_sink *posix_sink_of(int fd, char *path)
{
    struct posix_sink *file = xmalloc(sizeof *file);
    *file = (struct posix_sink){ .sink = { posix_write, posix_close }, .path = path, .fd = fd };
    return &file->sink;
}

struct byte_sink *posix_create(const char *staging, const char *attempt, const char *name,
                               bool may_feed_step, struct err *err)
{
    (void)may_feed_step;
    char *path = xasprintf("%s/%s/%s", staging, attempt, name), *directory = path_parent(path);
    /* Never `mkdir -p`: a worker that does not share the staging directory must fail. */
    bool has_directory = mkdir(directory, 0777) == 0 || errno == EEXIST;
    int fd = has_directory ? open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666) : -1;
    if (fd < 0)
        err_format_errno(err, errno, "create %s", path);
    free(directory);
    if (fd < 0) {
        free(path);
        return NULL;
    }
    return posix_sink_of(fd, path);
}
