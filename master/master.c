#include "master/master.h"

#include <signal.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/job_status.h"
#include "base/process.h"
#include "master/shell.h"

#define TICK_MS 250
#define SWEEP_MS (10 * 60 * 1000)

static void on_tick(void *context)
{
    struct master *master = context;
    cluster_tick(&master->cluster, now_ms());
    master_act(master);
    history_enforce_limits(master);
}

static bool is_active(void *cluster, const char *id)
{
    const struct cluster_job *job = cluster_find_job(cluster, id);
    return job && !job_state_is_final(job->record->state);
}

static void on_sweep(void *context)
{
    struct master *master = context;
    staging_sweep(&master->staging, is_active, &master->cluster);
    history_sweep(master);
}

static void restore_job(void *cluster, const Pb__JobRecord *record)
{
    cluster_restore_job(cluster, record);
}

/* A state from before history had an index holds ended jobs that are not yet in it. */
static int restore_jobs(struct master *master, struct err *err)
{
    int rc = store_load_active_jobs(master->store, restore_job, &master->cluster, err);
    VEC_EACH (job, &master->cluster.jobs)
        if (rc == 0 && job_state_is_final((*job)->record->state))
            rc = store_end_job(master->store, (*job)->record, 0, &master->history.extent, err);
    return rc;
}

static int open_state(struct master *master, struct err *err)
{
    const struct master_options *options = master->options;
    master->staging =
        (struct staging){ xasprintf("%s/staging", options->state_dir), options->durable };
    if (dir_create(master->staging.root, 0700, err) < 0 || dir_lock(options->state_dir, err) < 0)
        return -1;
    uint64_t started_ms = wall_clock_ms();
    if (options->durable) {
        char *path = xasprintf("%s/master.db", options->state_dir);
        master->store = store_open(path, err);
        free(path);
        if (!master->store || store_record_start(master->store, &started_ms, err) < 0 ||
            tokens_load(&master->tokens, master->store, err) < 0)
            return -1;
    }
    cluster_init(&master->cluster, &master->sharing, started_ms, now_ms());
    return history_open(master, err) < 0 ? -1 : master->store ? restore_jobs(master, err) : 0;
}

int master_run(const struct master_options *options, struct err *err)
{
    static struct master master;
    master = (struct master){ .options = options, .loop = loop_new() };
    process_raise_file_limit();
    if (sharing_load(&master.sharing, &options->settings, err) < 0 ||
        open_state(&master, err) < 0 || master_serve_calls(&master, err) < 0 ||
        (options->status.fd >= 0 && master_serve_status(&master, err) < 0))
        return -1;
    loop_every(master.loop, TICK_MS, on_tick, &master);
    loop_every(master.loop, SWEEP_MS, on_sweep, &master);
    loop_on_signal(master.loop, SIGTERM, loop_stop, master.loop);
    loop_on_signal(master.loop, SIGINT, loop_stop, master.loop);
    (void)event_base_dispatch(master.loop);
    store_close(master.store);
    return 0;
}
