/* Fetches a job's staged files from the master, and checks each against its hash. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fault_point.h"
#include "base/file.h"
#include "base/log.h"
#include "worker/container.h"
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

static int download(struct rpc_client *master, char *job, const Pb__Resource *resource, int fd,
                    struct err *err)
{
    Pb__Download request = PB__DOWNLOAD__INIT;
    request.job = job;
    request.sha256 = resource->sha256;
    struct hasher *hasher = hasher_new();
    int rc = 0;
    for (size_t size = 1; rc == 0 && size && request.offset < resource->size;
         request.offset += size) {
        struct arena arena = { 0 };
        const Pb__DownloadReply *reply = download_piece(master, &request, &arena, err);
        struct slice piece = reply ? slice_of_field(reply->data) : SLICE_EMPTY;
        if (!reply)
            rc = -1;
        else if (file_write_at(fd, piece, request.offset) < 0)
            rc = err_sys(err, errno, "write");
        hasher_add(hasher, piece);
        size = piece.size;
        arena_free(&arena);
    }
    if (strcmp(hasher_finish(hasher).text, resource->sha256) != 0 && rc == 0)
        rc = err_set(err, ERR_CORRUPT,
                     "it does not match its hash; did it change during submission?");
    return rc;
}

static int fetch_file(struct rpc_client *master, char *job, const Pb__Resource *resource,
                      const char *path, struct err *err)
{
    /* Read-only, as all of the job's tasks share it, and runnable, as it may be a script. */
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0500);
    int rc = fd < 0 ? err_sys(err, errno, "create") : download(master, job, resource, fd, err);
    if (fd >= 0 && close(fd) < 0 && rc == 0)
        rc = err_sys(err, errno, "write");
    return rc < 0 ? err_wrap(err, "fetch the staged file %s", path) : 0;
}

static int fetch_side_file(struct rpc_client *master, const struct local_job *job,
                           const Pb__Resource *resource, struct err *err)
{
    if (!path_stays_inside(resource->name))
        return err_set(err, ERR_INVALID, "%s cannot be the name of a staged file", resource->name);
    char *path = xasprintf("%s/" JOB_FILES_DIR "/%s", job->dir, resource->name);
    char *parent = path_parent(path);
    int rc = dir_create(parent, 0700, err) < 0
                 ? -1
                 : fetch_file(master, job->submission->job, resource, path, err);
    free(parent);
    free(path);
    return rc;
}

int job_fetch_files(struct local_job *job, struct err *err)
{
    job->dir = job->dirs[scratch_choose(job->dirs, job->worker->disks.count)];
    job->spec_path = arena_printf(&job->arena, "%s/spec", job->dir);
    const Pb__Submission *submission = job->submission;
    struct rpc_client *master = rpc_client_new(&job->worker->master);
    char *files_dir = xasprintf("%s/" JOB_FILES_DIR, job->dir);
    int rc = dir_create(files_dir, 0700, err) < 0
                 ? -1
                 : fetch_file(master, submission->job, submission->spec, job->spec_path, err);
    for (size_t i = 0; rc == 0 && i < submission->n_files; i++)
        rc = fetch_side_file(master, job, submission->files[i], err);
    if (rc == 0)
        log_info("%s: fetched its description and %zu files", submission->job, submission->n_files);
    free(files_dir);
    rpc_client_free(master);
    return rc;
}
