#include "master/master.h"

#include <signal.h>

#include "base/clock.h"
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
    master_watch_state(master);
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

int master_run(const struct master_options *options, struct err *err)
{
    static struct master master;
    master = (struct master){ .options = options, .loop = loop_new() };
    process_raise_file_limit();
    if (sharing_load(&master.sharing, &options->settings, err) < 0 ||
        master_open_state(&master, err) < 0 || master_load_state(&master, err) < 0 ||
        master_serve_calls(&master, err) < 0 ||
        (options->status.fd >= 0 && master_serve_status(&master, err) < 0))
        return -1;
    tokens_dismiss_revoked(&master); /* the last master may have stopped just short of that */
    if (options->durable)            /* or one that is restarted often would never sweep */
        on_sweep(&master);
    loop_every(master.loop, TICK_MS, on_tick, &master);
    loop_every(master.loop, SWEEP_MS, on_sweep, &master);
    loop_on_signal(master.loop, SIGTERM, loop_stop, master.loop);
    loop_on_signal(master.loop, SIGINT, loop_stop, master.loop);
    if (options->on_ready)
        options->on_ready();
    (void)event_base_dispatch(master.loop);
    store_close(master.store);
    return 0;
}
