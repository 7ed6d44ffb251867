/* The state directory, and what a starting master takes from it. */
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "master/shell.h"

static struct store *open_store(const char *path, bool is_new, struct err *err)
{
    if (file_write_piece(path, 0600, 0, SLICE_EMPTY, err) < 0)
        return NULL;
    /* SQLite would let everyone read it, as it does a backup. Its other files take this mode. */
    (void)chmod(path, 0600);
    return is_new ? store_open(path, err) : store_reopen(path, err);
}

static int sync_new_directory(const char *dir, struct arena *arena, struct err *err)
{
    struct err ignored; /* its parent may be closed to this user */
    (void)file_sync(arena_printf(arena, "%s/..", dir), &ignored);
    return file_sync(dir, err);
}

/* The staging directory is made after the store, so it tells a lost store from a first start. */
static int open_durable(struct master *master, struct arena *arena, struct err *err)
{
    const char *dir = master->options->state_dir;
    bool is_new = access(master->staging.root, F_OK) < 0 && errno == ENOENT;
    master->database.path = xasprintf("%s/master.db", dir);
    master->store = open_store(master->database.path, is_new, err);
    if (!master->store || dir_create(master->staging.root, 0700, err) < 0)
        return -1;
    struct stat file;
    if (stat(master->database.path, &file) < 0)
        return err_sys(err, errno, "%s", master->database.path);
    master->database.inode = file.st_ino;
    return is_new ? sync_new_directory(dir, arena, err) : 0;
}

int master_open_state(struct master *master, struct err *err)
{
    const struct master_options *options = master->options;
    master->staging =
        (struct staging){ xasprintf("%s/staging", options->state_dir), options->durable };
    if (dir_create(options->state_dir, 0700, err) < 0 || dir_lock(options->state_dir, err) < 0)
        return -1;
    if (!options->durable)
        return dir_create(master->staging.root, 0700, err);
    struct arena arena = { 0 };
    int rc = open_durable(master, &arena, err);
    arena_free(&arena);
    return rc;
}

int master_load_state(struct master *master, struct err *err)
{
    uint64_t started_ms = wall_clock_ms();
    if (master->store && (store_record_start(master->store, &started_ms, err) < 0 ||
                          tokens_load(&master->tokens, master->store, err) < 0))
        return -1;
    cluster_init(&master->cluster, &master->sharing, started_ms, now_ms());
    return history_open(master, err) < 0 ? -1 : master_restore_active_jobs(master, err);
}

void master_watch_state(struct master *master)
{
    char *path = master->database.path;
    struct stat file;
    if (!path || (stat(path, &file) == 0 ? file.st_ino == master->database.inode : errno != ENOENT))
        return;
    log_error("%s has been moved, removed or replaced, so the jobs, tokens and revocations that "
              "this master records will not be there when it starts again",
              path);
    free(path);
    master->database.path = NULL;
}
