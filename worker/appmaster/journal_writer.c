/* Moves what the core has journalled to the job's staging place. */
#include "base/log.h"
#include "storage/storage.h"
#include "worker/appmaster/shell.h"

static void append(void *context)
{
    struct app_master *master = context;
    struct journal_writer *writer = &master->journal;
    const char *staging = master->context.spec->staging;
    struct err err;
    if (writer->broken)
        return;
    if (storage_of(staging)->extend_journal(staging, master->context.launch->container->epoch,
                                            writer->size, buf_slice(&writer->bytes), &err) < 0) {
        log_warn("%s; if this AppMaster is lost, the tasks that end from now on run again",
                 err.text);
        writer->broken = true;
    }
    writer->size += writer->bytes.size;
}

static void on_appended(void *context)
{
    struct app_master *master = context;
    buf_free(&master->journal.bytes);
    master->journal.busy = false;
    app_master_write_journal(master);
}

void app_master_write_journal(struct app_master *master)
{
    struct journal_writer *writer = &master->journal;
    struct job *job = &master->job;
    if (!writer->started || writer->busy || !job->journal.size || job->stage > JOB_TASKS_DONE)
        return;
    writer->busy = true;
    writer->bytes = job->journal;
    job->journal = (struct buf){ 0 };
    loop_offload(master->loop, append, on_appended, master);
}
