#include "worker/node/job_dirs.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "storage/storage.h"

#define PASSABLE 0711

/* A scratch directory that holds anything else may be closed in order to protect that. */
static void make_passable(const char *root, struct arena *arena)
{
    char *scratch = path_parent(root);
    struct err ignored; /* the account's first try to get in tells */
    struct stat status;
    char **names = storage_posix.list(scratch, arena, &ignored);
    while (names && *names &&
           (strcmp(*names, "lock") == 0 || strcmp(*names, "lost+found") == 0 ||
            strcmp(*names, path_name(root)) == 0))
        names++;
    if (names && !*names && stat(scratch, &status) == 0)
        (void)chmod(scratch, status.st_mode | PASSABLE);
    (void)chmod(root, PASSABLE);
    free(scratch);
}

static int make_own(int dir_fd, const Pb__Account *account, struct err *err)
{
    if (account_assume(account, err) < 0)
        return -1;
    int rc = mkdirat(dir_fd, JOB_OWN_DIR, 0700) < 0 ? err_sys(err, errno, "create") : 0;
    account_resume();
    return rc;
}

/* The account makes its own directory, which saves the worker CAP_CHOWN. Meanwhile the one around
 * it is open to all, so that is done behind a closed door, and it is moved into place afterwards.
 */
static int build_behind(const char *door, const char *dir, const Pb__Account *account,
                        struct arena *arena, struct err *err)
{
    const char *draft = arena_printf(arena, "%s/job", door);
    if (dir_create(arena_printf(arena, "%s/" JOB_LOGS_DIR, draft), 0700, err) < 0)
        return -1;
    int fd = open(draft, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return err_sys(err, errno, "open");
    int rc = fchmod(fd, 0777) < 0 ? err_sys(err, errno, "chmod") : make_own(fd, account, err);
    if (rc == 0 && (fchmod(fd, PASSABLE) < 0 || rename(draft, dir) < 0))
        rc = err_sys(err, errno, "move into place");
    (void)close(fd);
    return rc;
}

static int check_reachable(const char *dir, const Pb__Account *account, struct err *err)
{
    if (account_assume(account, err) < 0)
        return -1;
    int rc = faccessat(AT_FDCWD, dir, X_OK, AT_EACCESS) == 0
                 ? 0
                 : err_set(err, ERR_DENIED,
                           "uid %u cannot reach it; the worker's --scratch directory and all above "
                           "it must be searchable by others (chmod o+x)",
                           account->uid);
    account_resume();
    return rc;
}

int job_dir_create_for(const char *dir, const Pb__Account *account, struct err *err)
{
    struct arena arena = { 0 };
    char *root = path_parent(dir);
    make_passable(root, &arena);
    const char *door = arena_printf(&arena, "%s.new", dir);
    int rc = build_behind(door, dir, account, &arena, err);
    struct err ignored;
    (void)dir_remove(door, &ignored);
    free(root);
    arena_free(&arena);
    return rc < 0 || check_reachable(dir, account, err) < 0 ? err_wrap(err, "%s", dir) : 0;
}

int job_dir_remove_own(const char *dir, struct err *err)
{
    char *own = xasprintf("%s/" JOB_OWN_DIR, dir);
    struct stat status;
    int rc = 0;
    if (lstat(own, &status) == 0 && rmdir(own) < 0) {
        Pb__Account owner = PB__ACCOUNT__INIT;
        owner.uid = status.st_uid;
        owner.gid = status.st_gid;
        if ((rc = account_assume(&owner, err)) == 0) {
            struct err last_step; /* which is the worker's to take */
            (void)dir_remove(own, &last_step);
            account_resume();
            rc = rmdir(own) < 0 && errno != ENOENT ? err_sys(err, errno, "remove %s", own) : 0;
        }
    }
    free(own);
    return rc;
}
