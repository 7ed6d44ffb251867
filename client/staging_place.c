/* A user's job runs under that user's uid, which need not be the client's. A client that can switch
 * user then acts as that uid. Any other lends the job a directory that is open to all, inside one
 * that nobody else can list. */
#include "client/staging_place.h"

#include <errno.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/account.h"
#include "base/clock.h"
#include "base/file.h"
#include "storage/posix.h"

#define LENT_SUFFIX "-lent"
#define LENT_MODE 0733
#define LONGEST_PAUSE_MS 2000
#define MOST_WAIT_MS ((uint64_t)7 * 24 * 60 * 60 * 1000)

static bool is_for_other_uid(const Pb__Submission *submission)
{
    return job_has_named_user(submission) && submission->account->uid != geteuid() &&
           storage_of(submission->staging) == &storage_posix;
}

bool staging_place_is_lent(const Pb__Submission *submission)
{
    return is_for_other_uid(submission) && !account_can_switch();
}

static const Pb__Account *account_to_act_as(const Pb__Submission *submission)
{
    return is_for_other_uid(submission) && account_can_switch() ? submission->account : NULL;
}

void staging_place_name(Pb__Submission *submission, struct arena *arena)
{
    submission->staging =
        storage_of(submission->output)->staging_path(submission->output, submission->job, arena);
    if (staging_place_is_lent(submission))
        submission->staging = arena_printf(arena, "%s" LENT_SUFFIX "/" STAGING_PREFIX "%.32s",
                                           submission->staging, secret_generate().text);
}

/* Keeps the group that a shared directory hands down. */
static int set_mode(const char *path, mode_t mode, struct err *err)
{
    struct stat status;
    if (stat(path, &status) < 0 || chmod(path, mode | (status.st_mode & S_ISGID)) < 0)
        return err_sys(err, errno, "set the mode of %s", path);
    return 0;
}

/* In a sticky directory a job cannot remove the outer one, and whoever waits to may be killed.
 * That gets its mode only once it has the inner one, so an empty one with the mode is spent. */
static void remove_spent(const char *outer)
{
    struct arena arena = { 0 };
    struct err ignored;
    struct stat status;
    char *holder = path_parent(outer);
    for (char **name = storage_posix.list(holder, &arena, &ignored); name && *name; name++) {
        if (!text_starts_with(*name, STAGING_PREFIX) || !text_ends_with(*name, LENT_SUFFIX))
            continue;
        const char *path = arena_printf(&arena, "%s/%s", holder, *name);
        if (lstat(path, &status) == 0 && (status.st_mode & ACCESSPERMS) == LENT_MODE)
            (void)rmdir(path);
    }
    free(holder);
    arena_free(&arena);
}

static int lend(const char *staging, struct err *err)
{
    char *outer = path_parent(staging);
    remove_spent(outer);
    int rc = storage_posix.prepare(outer, err) < 0 || storage_posix.prepare(staging, err) < 0 ||
                     set_mode(staging, 0777, err) < 0
                 ? -1
                 : set_mode(outer, LENT_MODE, err);
    free(outer);
    return rc;
}

static int create_as_user(const Pb__Submission *submission, struct err *err)
{
    if (staging_place_is_lent(submission))
        return lend(submission->staging, err);
    if (account_assume(account_to_act_as(submission), err) < 0)
        return -1;
    int rc = storage_of(submission->staging)->prepare(submission->staging, err);
    account_resume();
    return rc;
}

int staging_place_create(const Pb__Submission *submission, struct err *err)
{
    if (!job_has_named_user(submission))
        return storage_of(submission->staging)->prepare(submission->staging, err);
    mode_t mask = umask(077);
    int rc = create_as_user(submission, err);
    (void)umask(mask);
    return rc < 0 ? err_wrap(err, "the job runs as uid %u", submission->account->uid) : 0;
}

void staging_place_discard(const struct session *session, const Pb__Submission *submission)
{
    struct err ignored;
    if ((job_has_named_user(submission) && session->credential.holder.role != ROLE_USER) ||
        account_assume(account_to_act_as(submission), &ignored) < 0)
        return;
    (void)storage_of(submission->staging)->discard(submission->staging, &ignored);
    account_resume();
}

/* Runs in a child that holds nothing of its caller's: no pipe, session, working directory or
 * blocked signal. */
static _Noreturn void remove_once_empty(const char *outer)
{
    sigset_t none;
    sigemptyset(&none);
    (void)setsid();
    (void)sigprocmask(SIG_SETMASK, &none, NULL);
    (void)!chdir("/");
    closefrom(0);
    for (uint64_t waited = 0, pause = 10;
         waited < MOST_WAIT_MS && rmdir(outer) < 0 && errno == ENOTEMPTY; waited += pause) {
        pause = min_u64(pause + pause / 4, LONGEST_PAUSE_MS);
        sleep_ms(pause);
    }
    _exit(0);
}

void staging_place_detach(const Pb__Submission *submission)
{
    if (!staging_place_is_lent(submission))
        return;
    char *outer = path_parent(submission->staging), *holder = path_parent(outer);
    struct stat status;
    if (stat(holder, &status) == 0 && status.st_mode & S_ISVTX && fork() == 0)
        remove_once_empty(outer);
    free(holder);
    free(outer);
}
