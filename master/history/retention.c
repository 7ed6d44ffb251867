/* Forgets the jobs that ended longest ago, once history is past any of its limits. */
#include <math.h>

#include "base/file.h"
#include "base/log.h"
#include "master/shell.h"
#include "storage/storage.h"

#define DAY_MS (24.0 * 60 * 60 * 1000)
#define LEAST_BYTES MIB
#define GRACE_MS 2000    /* for a job's client to learn its outcome */
#define MOST_AT_ONCE 500 /* so that lowering a limit does not stall the master */

int history_open(struct master *master, struct err *err)
{
    const struct settings *settings = &master->options->settings;
    master->history = (struct history){
        .dir = xasprintf("%s/history", master->options->state_dir),
        .limits = { (uint64_t)settings_integer(settings, SETTING_HISTORY_JOBS),
                    (uint64_t)settings_integer(settings, SETTING_HISTORY_BYTES),
                    settings_fraction(settings, SETTING_HISTORY_DAYS) },
    };
    if (master->history.limits.bytes < LEAST_BYTES)
        return err_set(err, ERR_INVALID, "%s must be at least 1m; its default is 10g",
                       setting_name(SETTING_HISTORY_BYTES));
    return master->store ? store_measure(master->store, &master->history.extent, err) : 0;
}

struct removal {
    const char *dir;
    VEC(char *) jobs;
};

static void remove_directories(void *context)
{
    struct removal *removal = context;
    VEC_EACH (job, &removal->jobs) {
        struct err err;
        char *path = xasprintf("%s/%s", removal->dir, *job);
        if (dir_remove(path, &err) < 0)
            log_warn("%s: %s", *job, err.text);
        free(path);
    }
}

static void removal_free(void *context)
{
    struct removal *removal = context;
    VEC_EACH (job, &removal->jobs)
        free(*job);
    vec_free(&removal->jobs);
    free(removal);
}

static void remove_in_background(struct master *master, struct removal removal)
{
    if (removal.jobs.count)
        loop_offload(master->loop, remove_directories, removal_free,
                     memcpy(xmalloc(sizeof removal), &removal, sizeof removal));
}

static bool is_too_much(const struct master *master, uint64_t jobs, uint64_t bytes,
                        uint64_t oldest_ms)
{
    const struct retention *most = &master->history.limits;
    double age_ms = (double)master_now_ms(master) - (double)oldest_ms;
    return jobs && fabs(age_ms) > GRACE_MS &&
           (jobs > most->jobs || bytes > most->bytes || age_ms > most->days * DAY_MS);
}

struct pruning {
    const struct master *master;
    struct store_extent left;
    struct removal removal;
};

static bool should_drop(void *context, const char *job, uint64_t ended_ms, uint64_t bytes)
{
    struct pruning *pruning = context;
    pruning->left.oldest_ms = ended_ms;
    if (pruning->removal.jobs.count == MOST_AT_ONCE ||
        !is_too_much(pruning->master, pruning->left.jobs, pruning->left.bytes, ended_ms))
        return false;
    pruning->left.jobs--;
    pruning->left.bytes -= bytes;
    vec_push(&pruning->removal.jobs, xstrdup(job));
    return true;
}

void history_enforce_limits(struct master *master)
{
    struct store_extent *extent = &master->history.extent;
    if (!master->store)
        return;
    cluster_forget_ended_jobs(&master->cluster);
    if (!is_too_much(master, extent->jobs, extent->bytes, extent->oldest_ms))
        return;
    struct pruning pruning = { master, *extent, { .dir = master->history.dir } };
    struct err err;
    if (store_drop_oldest(master->store, should_drop, &pruning, &err) == 0)
        *extent = pruning.left;
    else
        log_error("%s", err.text);
    remove_in_background(master, pruning.removal);
}

void history_sweep(struct master *master)
{
    struct arena arena = { 0 };
    struct err none;
    struct removal removal = { .dir = master->history.dir };
    char **jobs = master->store ? storage_posix.list(removal.dir, &arena, &none) : NULL;
    for (char **job = jobs; job && *job; job++)
        if (job_id_is_valid(*job) && store_lacks_job(master->store, *job))
            vec_push(&removal.jobs, xstrdup(*job));
    remove_in_background(master, removal);
    arena_free(&arena);
}
