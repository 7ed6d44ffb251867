#include "master/staging.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/bundle.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/ids.h"
#include "base/log.h"
#include "base/message.h"
#include "net/digest.h"
#include "net/rpc.h"

#define ABANDONED_SECONDS 3600
#define LARGE_PIECE_BYTES (256 * KIB)

static char *place_of(const struct staging *staging, const char *job)
{
    return xasprintf("%s/%s", staging->root, job);
}

/* Returns a string to free, or NULL. */
static char *staged_path(const struct staging *staging, const char *job, const char *sha256,
                         struct err *err)
{
    if (job_id_is_valid(job) && digest_text_is_valid(sha256))
        return xasprintf("%s/%s/%s", staging->root, job, sha256);
    err_format(err, ERR_INVALID, "malformed job id or hash");
    return NULL;
}

static int finish_with(char *path, int rc, struct err *err)
{
    free(path);
    return rc < 0 ? err_wrap(err, "the master's staged files") : 0;
}

/* A file, so that an upload can go on after a restart. */
static char *claim_path(const struct staging *staging, const char *job, const char *user)
{
    return xasprintf("%s/%s/user-%s", staging->root, job, user);
}

int staging_create(const struct staging *staging, const char *job, const char *user,
                   struct err *err)
{
    char *place = place_of(staging, job);
    int rc = dir_create(place, 0700, err);
    free(place);
    if (rc < 0 || !user)
        return rc;
    char *claim = claim_path(staging, job, user);
    return finish_with(claim, file_create(claim, 0600, SLICE_EMPTY, err), err);
}

bool staging_is_claimed_by(const struct staging *staging, const char *job, const char *user)
{
    char *claim = claim_path(staging, job, user);
    bool claimed = job_id_is_valid(job) && access(claim, F_OK) == 0;
    free(claim);
    return claimed;
}

/* Sealing holds up the whole master, so it should find little left to write. */
static void start_writing_back(const char *path, uint64_t offset, size_t size)
{
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    (void)sync_file_range(fd, (off_t)offset, (off_t)size, SYNC_FILE_RANGE_WRITE);
    (void)close(fd);
}

/* Writing to a file that is there already does not change its directory's time. */
static void put_off_sweep(const struct staging *staging, const char *job)
{
    char *place = place_of(staging, job);
    (void)utimensat(AT_FDCWD, place, NULL, 0);
    free(place);
}

int staging_write(const struct staging *staging, const Pb__Upload *upload, struct err *err)
{
    char *path = staged_path(staging, upload->job, upload->sha256, err);
    struct stat status;
    int rc = path ? 0 : -1;
    /* A hole would take no room here, but be read into memory and sent to workers. */
    if (path && upload->offset &&
        (stat(path, &status) < 0 || upload->offset > (uint64_t)status.st_size))
        rc = err_set(err, ERR_INVALID, "a piece of an upload is missing; submit the job again");
    if (rc == 0)
        rc = file_write_piece(path, 0600, upload->offset, slice_of_field(upload->data), err);
    if (rc == 0 && staging->durable && upload->data.len >= LARGE_PIECE_BYTES)
        start_writing_back(path, upload->offset, upload->data.len);
    if (rc == 0 && upload->offset)
        put_off_sweep(staging, upload->job);
    return finish_with(path, rc, err);
}

static int seal_bundle(const struct staging *staging, const char *job, struct bundle bundle,
                       struct err *err)
{
    char *path = staged_path(staging, job, bundle.sha256, err);
    struct stat status;
    int rc = !path ? -1 : stat(path, &status) < 0 ? err_sys(err, errno, "%s", path) : 0;
    if (rc == 0 && (uint64_t)status.st_size != bundle.size)
        rc = err_set(err, ERR_INVALID, "%s was not uploaded whole", bundle.files[0]->name);
    return finish_with(path, rc == 0 && staging->durable ? file_sync(path, err) : rc, err);
}

int staging_seal(const struct staging *staging, const Pb__Submission *submission, struct err *err)
{
    int rc = seal_bundle(staging, submission->job, bundle_of_one(&submission->spec), err);
    if (rc == 0 && submission->s3_access)
        rc = seal_bundle(staging, submission->job, bundle_of_one(&submission->s3_access), err);
    for (struct bundle bundle = { 0 }; rc == 0 && bundle_next(submission, &bundle);)
        rc = seal_bundle(staging, submission->job, bundle, err);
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
    char *path = staged_path(staging, download->job, download->sha256, err);
    return finish_with(
        path, path ? file_read_piece(path, download->offset, RPC_CHUNK_BYTES, out, err) : -1, err);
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
