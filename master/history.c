/* Attempts' logs, and the staged files of failed jobs. proto/history.proto describes the calls. */
#include "storage/history.h"

#include <stdio.h>
#include <sys/statvfs.h>

#include "base/file.h"
#include "master/shell.h"
#include "proto/history.pb-c.h"

#define JOBS_KEPT 1000
#define LEAST_FREE_BYTES (256 * MIB) /* logs must not crowd out the master's state */

static bool has_room(const struct master *master)
{
    struct statvfs disk;
    return statvfs(master->options->state_dir, &disk) == 0 &&
           (uint64_t)disk.f_bavail * disk.f_frsize > LEAST_FREE_BYTES;
}

void on_save_log(struct rpc_call *call)
{
    const struct master *master = call->owner;
    const Pb__SaveLog *request = call->request;
    struct err err;
    int rc = !text_starts_with(request->attempt, "attempt_")
                 ? err_set(&err, ERR_INVALID, "malformed attempt id")
             : !has_room(master)
                 ? err_set(&err, ERR_NO_SPACE, "the master's disk is nearly full")
                 : history_write(master->history_dir, request->job, request->attempt,
                                 request->offset, slice_of_field(request->data), &err);
    rpc_finish(call, rc, &err);
}

void on_list_history(struct rpc_call *call)
{
    const struct master *master = call->owner;
    const Pb__ListHistory *request = call->request;
    Pb__HistoryList reply = PB__HISTORY_LIST__INIT;
    reply.names = history_list(master->history_dir, request->job, &call->arena);
    while (reply.names[reply.n_names])
        reply.n_names++;
    rpc_reply(call, &reply.base);
}

void on_read_history(struct rpc_call *call)
{
    const struct master *master = call->owner;
    const Pb__ReadHistory *request = call->request;
    struct buf piece = { 0 };
    struct err err;
    bool is_log = text_starts_with(request->name, "attempt_");
    int rc = call->caller.role == ROLE_MONITOR && !is_log
                 ? err_set(&err, ERR_DENIED, "a monitor may read a job's logs, but not its files")
                 : history_read(master->history_dir, request->job, request->name, request->offset,
                                RPC_CHUNK_BYTES, &piece, &err);
    reply_with_piece(call, rc, &piece, &err);
}

static void keep_staged_file(const struct master *master, const char *job,
                             const Pb__Resource *resource, struct arena *arena)
{
    struct err ignored; /* replay says so if a file is missing */
    const char *to = history_path(master->history_dir, job, resource->sha256, arena, &ignored);
    if (to &&
        dir_create(arena_printf(arena, "%s/%s", master->history_dir, job), 0700, &ignored) == 0)
        (void)rename(arena_printf(arena, "%s/%s/%s", master->staging.root, job, resource->sha256),
                     to);
}

void history_keep_job(const struct master *master, const Pb__JobRecord *record)
{
    if (record->state != PB__JOB_STATE__FAILED || !has_room(master))
        return;
    const Pb__Submission *submission = record->submission;
    struct arena arena = { 0 };
    keep_staged_file(master, submission->job, submission->spec, &arena);
    uint64_t room = HISTORY_MOST_STAGED_BYTES;
    for (size_t i = 0; i < submission->n_files; i++) {
        if (submission->files[i]->size > room)
            continue;
        room -= submission->files[i]->size;
        keep_staged_file(master, submission->job, submission->files[i], &arena);
    }
    arena_free(&arena);
}

void history_sweep(const struct master *master)
{
    history_prune(master->history_dir, JOBS_KEPT);
}
