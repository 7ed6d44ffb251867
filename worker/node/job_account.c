/* Which account a job runs as on this worker, and what it inherits. */
#include <fcntl.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "storage/s3/s3.h"
#include "worker/node/node.h"

const Pb__Account *job_account_choose(const struct local_job *job)
{
    const Pb__Account *account = job->submission->account;
    bool both_root = account && account->uid == 0 && geteuid() == 0;
    return job->worker->info.switches_user && !both_root ? account : NULL;
}

static int check_cannot_read(const Pb__Account *account, const char *path, struct err *err)
{
    struct stat status;
    bool owns = stat(path, &status) == 0 && status.st_uid == account->uid;
    if (account_assume(account, err) < 0)
        return -1;
    bool reads = faccessat(AT_FDCWD, path, R_OK, AT_EACCESS) == 0;
    account_resume();
    if (!owns && !reads)
        return 0;
    return err_set(err, ERR_DENIED,
                   "uid %u could read the worker's credential in %s; make that file the worker's "
                   "alone (chmod 600)",
                   account->uid, path);
}

int job_account_check(const struct local_job *job, struct err *err)
{
    if (!job_has_named_user(job->submission))
        return 0;
    const Pb__Account *account = job->account;
    int rc = !account ? err_set(err, ERR_DENIED,
                                "it cannot switch user; start it as root, or with CAP_SETUID, "
                                "CAP_SETGID and CAP_KILL")
             : account->uid == 0 || account->uid == geteuid()
                 ? err_set(err, ERR_DENIED, "uid %u is root's or the worker's own", account->uid)
                 : check_cannot_read(account, job->worker->options->credential_path, err);
    return rc < 0 ? err_wrap(err, "this worker will not run a job of %s", job->submission->user)
                  : 0;
}

/* Each name ends in "=", or is a prefix. */
static bool is_among(const char *variable, const char *const *names)
{
    while (*names && !text_starts_with(variable, *names))
        names++;
    return *names != NULL;
}

static bool is_inherited(const struct local_job *job, const char *variable)
{
    static const char *const lead_to_secret[] = { "WEFT_SECRET_FILE=", "WEFT_CONF=", NULL };
    static const char *const personal[] = { "HOME=", "USER=", "LOGNAME=", "TMPDIR=", "XDG_", NULL };
    static const char *const harmless[] = { "PATH=", "LD_LIBRARY_PATH=", "PYTHONPATH=",
                                            "LANG=", "LANGUAGE=",        "LC_",
                                            "TZ=",   "ASAN_OPTIONS=",    NULL };
    if (s3_variable_is_secret(variable)) /* a job has its submitter's credentials */
        return false;
    if (job_has_named_user(job->submission))
        return is_among(variable, harmless);
    return !is_among(variable, lead_to_secret) && !(job->account && is_among(variable, personal));
}

/* An account that this host does not know is at home in the job's directory. */
static void add_personal(char **next, const struct local_job *job, struct arena *arena)
{
    struct passwd entry, *found = NULL;
    char text[4 * KIB];
    (void)getpwuid_r(job->account->uid, &entry, text, sizeof text, &found);
    const char *user = found ? found->pw_name : job->submission->user;
    *next++ = arena_printf(arena, "HOME=%s", found ? found->pw_dir : job->dir);
    *next++ = arena_printf(arena, "USER=%s", user);
    *next++ = arena_printf(arena, "LOGNAME=%s", user);
}

char **job_environment(const struct local_job *job, struct arena *arena)
{
    size_t count = 0;
    while (environ[count])
        count++;
    char **kept = arena_array(arena, char *, count + 4), **next = kept;
    for (size_t i = 0; i < count; i++)
        if (is_inherited(job, environ[i]))
            *next++ = environ[i];
    if (job->account)
        add_personal(next, job, arena);
    return kept;
}
