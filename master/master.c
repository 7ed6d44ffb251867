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

static void restore_job(void *cluster, const void *record)
{
    cluster_restore_job(cluster, record);
}

/* SQLite would let everyone read it. Its other files take this one's mode. */
static struct store *open_private_store(const char *state_dir, struct err *err)
{
    char *path = xasprintf("%s/master.db", state_dir);
    struct store *store =
        file_write_piece(path, 0600, 0, SLICE_EMPTY, err) < 0 ? NULL : store_open(path, err);
    free(path);
    return store;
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
        master->store = open_private_store(options->state_dir, err);
        if (!master->store || store_record_start(master->store, &started_ms, err) < 0 ||
            tokens_load(&master->tokens, master->store, err) < 0)
            return -1;
    }
    cluster_init(&master->cluster, &master->sharing, started_ms, now_ms());
    if (history_open(master, err) < 0)
        return -1;
    return master->store ? store_load_active_jobs(master->store, restore_job, &master->cluster, err)
                         : 0;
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
    tokens_dismiss_revoked(&master); /* the last master may have stopped just short of that */
    if (options->durable)            /* or one that is restarted often would never sweep */
        on_sweep(&master);
    loop_every(master.loop, TICK_MS, on_tick, &master);
    loop_every(master.loop, SWEEP_MS, on_sweep, &master);
    loop_on_signal(master.loop, SIGTERM, loop_stop, master.loop);
    loop_on_signal(master.loop, SIGINT, loop_stop, master.loop);
    (void)event_base_dispatch(master.loop);
    store_close(master.store);
    return 0;
}
