/* Fetches a job's staged files from the master, and checks each against its hash. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/bundle.h"
#include "base/clock.h"
#include "base/fault_point.h"
#include "base/file.h"
#include "base/log.h"
#include "storage/s3/s3.h"
#include "worker/container.h"
#include "worker/node/job_dirs.h"
#include "worker/node/node.h"
#include "worker/scratch.h"

#define RETRY_PAUSE_MS 50

/* A master that is restarting still has the file. One whose job has ended says so. */
static const Pb__DownloadReply *download_piece(struct rpc_client *master,
                                               const Pb__Download *request, struct arena *arena,
                                               struct err *err)
{
    fault_point("before-download");
    for (bool complained = false;; complained = true) {
        const Pb__DownloadReply *reply =
            rpc_call(master, &request->base, &pb__download_reply__descriptor, arena, err);
        if (reply || err->kind != ERR_NETWORK)
            return reply;
        if (!complained)
            log_warn("%s: waiting for the master, to fetch a file: %s", request->job, err->text);
        sleep_ms(RETRY_PAUSE_MS);
    }
}

/* Into `fd`, or if that is negative into `memory`. */
static int download(struct rpc_client *master, char *job, struct bundle bundle, int fd,
                    struct buf *memory, struct err *err)
{
    Pb__Download request = PB__DOWNLOAD__INIT;
    request.job = job;
    request.sha256 = bundle.sha256;
    struct hasher *hasher = hasher_new();
    int rc = 0;
    for (size_t size = 1; rc == 0 && size && request.offset < bundle.size; request.offset += size) {
        struct arena arena = { 0 };
        const Pb__DownloadReply *reply = download_piece(master, &request, &arena, err);
        struct slice piece = reply ? slice_of_field(reply->data) : SLICE_EMPTY;
        if (!reply)
            rc = -1;
        else if (fd < 0)
            buf_append(memory, piece);
        else if (file_write_at(fd, piece, request.offset) < 0)
            rc = err_sys(err, errno, "write");
        hasher_add(hasher, piece);
        size = piece.size;
        arena_free(&arena);
    }
    bool matches = strcmp(hasher_finish(hasher).text, bundle.sha256) == 0;
    if (rc == 0 && (!matches || request.offset != bundle.size))
        rc = err_set(err, ERR_CORRUPT,
                     "it does not match its hash; did it change during submission?");
    return rc;
}

/* Read-only, as all of the job's tasks share it, and runnable, as it may be a script. */
static int create_file(const struct local_job *job, const char *path, struct err *err)
{
    if (account_assume(job->account, err) < 0)
        return -1;
    char *parent = path_parent(path);
    int fd = -1;
    if (dir_create(parent, 0700, err) == 0 &&
        (fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0500)) < 0)
        err_format_errno(err, errno, "create");
    if (text_ends_with(path, "/" EMPTY_DIRECTORY_MARK))
        (void)unlink(path);
    account_resume();
    free(parent);
    return fd;
}

static int finish_file(int fd, const char *path, int rc, struct err *err)
{
    if (fd >= 0 && close(fd) < 0 && rc == 0)
        rc = err_sys(err, errno, "write");
    return rc < 0 ? err_wrap(err, "fetch the staged file %s", path) : 0;
}

static int fetch_file(struct rpc_client *master, const struct local_job *job,
                      Pb__Resource *resource, const char *path, struct err *err)
{
    int fd = create_file(job, path, err);
    int rc = fd < 0
                 ? -1
                 : download(master, job->submission->job, bundle_of_one(&resource), fd, NULL, err);
    return finish_file(fd, path, rc, err);
}

static int save_file(const struct local_job *job, struct slice bytes, const char *path,
                     struct err *err)
{
    int fd = create_file(job, path, err);
    int rc = fd < 0 ? -1 : file_write_at(fd, bytes, 0) < 0 ? err_sys(err, errno, "write") : 0;
    return finish_file(fd, path, rc, err);
}

static int download_several(struct rpc_client *master, char *job, struct bundle bundle,
                            struct buf *bytes, struct err *err)
{
    int rc = bundle.size > BUNDLE_MOST_BYTES
                 ? err_set(err, ERR_INVALID, "they are too large for one bundle")
                 : download(master, job, bundle, -1, bytes, err);
    return rc < 0 ? err_wrap(err, "fetch the staged file %s and the %zu after it",
                             bundle.files[0]->name, bundle.count - 1)
                  : 0;
}

static int fetch_bundle(struct rpc_client *master, const struct local_job *job,
                        struct bundle bundle, struct err *err)
{
    struct buf bytes = { 0 };
    bool is_alone = bundle.count == 1;
    int rc = is_alone ? 0 : download_several(master, job->submission->job, bundle, &bytes, err);
    for (size_t i = 0, at = 0; rc == 0 && i < bundle.count; at += bundle.files[i++]->size) {
        Pb__Resource *file = bundle.files[i];
        char *path = xasprintf("%s/" JOB_FILES_DIR "/%s", job->dir, file->name);
        if (!path_stays_inside(file->name))
            rc = err_set(err, ERR_INVALID, "%s cannot be the name of a staged file", file->name);
        else if (is_alone)
            rc = fetch_file(master, job, file, path, err);
        else
            rc = save_file(job, (struct slice){ buf_slice(&bytes).data + at, file->size }, path,
                           err);
        free(path);
    }
    buf_free(&bytes);
    return rc;
}

/* One usable disk is enough. */
static int create_places(const struct local_job *job, struct err *err)
{
    int rc = -1;
    for (size_t i = 0; i < job->worker->disks.count; i++)
        if (job_dir_create_for(job->places[i], job->account, err) == 0)
            rc = 0;
    return rc;
}

static int create_dirs(struct local_job *job, struct err *err)
{
    if ((job->account && create_places(job, err) < 0) || account_assume(job->account, err) < 0)
        return -1;
    size_t disk = scratch_choose(job->dirs, job->worker->disks.count);
    job->dir = job->dirs[disk];
    job->log_dir =
        job->account ? arena_printf(&job->arena, "%s/" JOB_LOGS_DIR, job->places[disk]) : job->dir;
    job->spec_path = arena_printf(&job->arena, "%s/spec", job->dir);
    int rc = dir_create(arena_printf(&job->arena, "%s/" JOB_FILES_DIR, job->dir), 0700, err);
    account_resume();
    return rc;
}

int job_fetch_files(struct local_job *job, struct err *err)
{
    if (job_account_check(job, err) < 0 || create_dirs(job, err) < 0)
        return -1;
    const Pb__Submission *submission = job->submission;
    struct rpc_client *master = rpc_client_new(&job->worker->master);
    int rc = fetch_file(master, job, submission->spec, job->spec_path, err);
    if (rc == 0 && submission->s3_access)
        rc = fetch_file(master, job, submission->s3_access,
                        arena_printf(&job->arena, "%s/" S3_ACCESS_FILE, job->dir), err);
    for (struct bundle bundle = { 0 }; rc == 0 && bundle_next(submission, &bundle);)
        rc = fetch_bundle(master, job, bundle, err);
    if (rc == 0)
        log_info("%s: fetched its description and %zu files", submission->job, submission->n_files);
    rpc_client_free(master);
    return rc;
}
