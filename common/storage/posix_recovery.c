/* What lets an AppMaster's successor go on, on a local or mounted file system. The staging
 * directory also holds "journal-EPOCH", and "withdrawn-EPOCH" for a gathering that was given up. */
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "storage/posix.h"

static char *journal_path(const char *staging, uint32_t epoch)
{
    return xasprintf("%s/journal-%u", staging, epoch);
}

/* Closing it each time lets other hosts of a network file system see the bytes. */
int posix_extend_journal(const char *staging, uint32_t epoch, uint64_t offset, struct slice bytes,
                         struct err *err)
{
    char *path = journal_path(staging, epoch);
    int rc = file_write_piece(path, 0666, offset, bytes, err);
    free(path);
    return rc;
}

int posix_read_journal(const char *staging, uint32_t epoch, struct buf *out, struct err *err)
{
    char *path = journal_path(staging, epoch);
    int rc = file_read(path, 16 * GIB, out, err);
    free(path);
    return rc;
}

int posix_measure(const char *staging, const char *attempt, uint64_t *size, struct err *err)
{
    struct arena arena = { 0 };
    const char *directory = arena_printf(&arena, "%s/%s", staging, attempt);
    char **names = storage_posix.list(directory, &arena, err);
    int rc = names ? 0 : -1;
    for (*size = 0; rc == 0 && *names; names++) {
        struct storage_entry file = { 0 };
        rc = storage_posix.inspect(arena_printf(&arena, "%s/%s", directory, *names), &file, err);
        *size += file.size;
    }
    arena_free(&arena);
    return rc;
}

/* This rename and the one that publishes have the same source, so only one of them can happen. */
int posix_withdraw(const char *staging, const Pb__CommitRecord *commit, struct err *err)
{
    char *gathered = posix_gathered_path(staging, commit);
    char *withdrawn = xasprintf("%s/withdrawn-%u", staging, commit->epoch);
    int rc;
    if (rename(gathered, withdrawn) == 0 || (errno == ENOENT && access(withdrawn, F_OK) == 0))
        rc = file_sync(staging, err);
    else if (errno == ENOENT && access(staging, F_OK) == 0)
        rc = err_set(err, ERR_STALE, "%s has been published", gathered);
    else
        rc = err_sys(err, errno, "rename %s", gathered);
    free(withdrawn);
    free(gathered);
    return rc;
}
