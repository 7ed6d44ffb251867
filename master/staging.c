#include "master/staging.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/ids.h"
#include "base/log.h"
#include "net/digest.h"
#include "net/rpc.h"

#define ABANDONED_SECONDS 3600

static char *place_of(const struct staging *staging, const char *job)
{
    return xasprintf("%s/%s", staging->root, job);
}

static int open_staged(const struct staging *staging, const char *job, const char *sha256,
                       int flags, struct err *err)
{
    if (!job_id_is_valid(job) || !digest_text_is_valid(sha256))
        return err_set(err, ERR_INVALID, "malformed job id or hash");
    char *path = xasprintf("%s/%s/%s", staging->root, job, sha256);
    int fd = open(path, flags | O_CLOEXEC, 0600);
    if (fd < 0)
        err_format_errno(err, errno, "the master's staged file %s", path);
    free(path);
    return fd;
}

int staging_create(const struct staging *staging, const char *job, struct err *err)
{
    char *place = place_of(staging, job);
    int rc = dir_create(place, 0700, err);
    free(place);
    return rc;
}

int staging_write(const struct staging *staging, const Pb__Upload *upload, struct err *err)
{
    int fd = open_staged(staging, upload->job, upload->sha256, O_WRONLY | O_CREAT, err);
    if (fd < 0)
        return -1;
    struct slice data = { (char *)upload->data.data, upload->data.len };
    int cause = file_write_at(fd, data, upload->offset) < 0 ? errno : 0;
    if (close(fd) < 0 && !cause)
        cause = errno;
    return cause ? err_sys(err, cause, "the master cannot write in %s", staging->root) : 0;
}

static int seal_file(const struct staging *staging, const char *job, const Pb__Resource *resource,
                     struct err *err)
{
    int fd = open_staged(staging, job, resource->sha256, O_RDONLY, err), rc = 0;
    if (fd < 0)
        return -1;
    if ((uint64_t)lseek(fd, 0, SEEK_END) != resource->size)
        rc = err_set(err, ERR_INVALID, "%s was not uploaded whole", resource->name);
    else if (staging->durable && fsync(fd) < 0)
        rc = err_sys(err, errno, "the master cannot write in %s", staging->root);
    (void)close(fd);
    return rc;
}

int staging_seal(const struct staging *staging, const Pb__Submission *submission, struct err *err)
{
    int rc = seal_file(staging, submission->job, submission->spec, err);
    for (size_t i = 0; rc == 0 && i < submission->n_files; i++)
        rc = seal_file(staging, submission->job, submission->files[i], err);
    if (rc < 0 || !staging->durable)
        return rc;
    char *place = place_of(staging, submission->job);
    rc = file_sync(place, err) < 0 ? -1 : file_sync(staging->root, err);
    free(place);
    return rc;
}

int staging_read(const struct staging *staging, const Pb__Download *download, struct buf *out,
                 struct err *err)
{
    int fd = open_staged(staging, download->job, download->sha256, O_RDONLY, err);
    if (fd < 0)
        return -1;
    char *into = buf_reserve(out, RPC_CHUNK_BYTES);
    ssize_t got = file_read_at(fd, into, RPC_CHUNK_BYTES, download->offset);
    int rc = got < 0 ? err_sys(err, errno, "the master cannot read in %s", staging->root) : 0;
    out->size += got > 0 ? (size_t)got : 0;
    (void)close(fd);
    return rc;
}

void staging_remove(const struct staging *staging, const char *job)
{
    struct err err;
    char *place = place_of(staging, job);
    if (dir_remove(place, &err) < 0)
        log_warn("%s", err.text);
    free(place);
}

void staging_sweep(const struct staging *staging, bool (*in_use)(void *context, const char *job),
                   void *context)
{
    DIR *root = opendir(staging->root);
    if (!root)
        return;
    time_t cutoff = (time_t)(wall_clock_ms() / 1000) - ABANDONED_SECONDS;
    struct stat status;
    for (const struct dirent *entry; (entry = readdir(root));)
        if (job_id_is_valid(entry->d_name) && !in_use(context, entry->d_name) &&
            fstatat(dirfd(root), entry->d_name, &status, 0) == 0 && status.st_mtime < cutoff)
            staging_remove(staging, entry->d_name);
    (void)closedir(root);
}
