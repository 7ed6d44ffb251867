/* Attempts' logs, which only ever grow. */
#include "base/job_status.h"
#include "master/shell.h"
#include "proto/history.pb-c.h"
#include "storage/history.h"

#define MOST_TAIL_BYTES (16 * KIB)

void on_save_log(struct rpc_call *call)
{
    struct master *master = call->owner;
    const Pb__SaveLog *request = call->request;
    const struct cluster_job *job = job_for(call, request->job);
    if (!job)
        return;
    struct attempt_id id;
    struct err err;
    struct slice data = slice_of_field(request->data);
    uint64_t size = history_file_size(master, request->job, request->attempt);
    int rc = 0;
    if (!attempt_name_parse(request->attempt, request->job, &id) || request->offset > size)
        rc = err_set(&err, ERR_INVALID, "a malformed attempt id, or a gap in its log");
    else if (job_state_is_final(job->record->state))
        rc = err_set(&err, ERR_STALE, "%s has ended", request->job);
    else if (size - request->offset < data.size)
        rc = trail_write(master, trail_of(master, request->job), request->attempt, size,
                         slice_from(data, size - request->offset), request->of_failure, &err);
    rpc_finish(call, rc, &err);
}

void log_complete(const struct master *master, struct trail *trail, const char *attempt,
                  struct slice tail)
{
    tail = slice_from(tail, tail.size - min_u64(tail.size, MOST_TAIL_BYTES));
    uint64_t size = history_file_size(master, trail->job.text, attempt);
    struct buf end = { 0 }, missing = { 0 };
    struct err ignored; /* the job's report has the tail too */
    (void)history_read(master->history.dir, trail->job.text, attempt,
                       size - min_u64(size, tail.size), tail.size, &end, &ignored);
    size_t shared = end.size;
    while (shared && memcmp(end.data + end.size - shared, tail.data, shared) != 0)
        shared--;
    if (size && !shared)
        buf_printf(&missing, "\nweft: some bytes may be left out\n");
    buf_append(&missing, slice_from(tail, shared));
    if (missing.size)
        (void)trail_write(master, trail, attempt, size, buf_slice(&missing), true, &ignored);
    buf_free(&end);
    buf_free(&missing);
}
