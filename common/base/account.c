#include "base/account.h"

#include <errno.h>
#include <grp.h>
#include <linux/capability.h>
#include <sys/auxv.h>
#include <sys/fsuid.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/message.h"

#define SWITCHING_CAPABILITIES (1U << CAP_SETUID | 1U << CAP_SETGID | 1U << CAP_KILL)

struct capabilities {
    struct __user_cap_header_struct header;
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];
};

/* What this thread was before account_assume(). */
static _Thread_local struct {
    gid_t *groups; /* NULL while it is itself */
    size_t group_count;
    struct capabilities capabilities;
} own;

static struct capabilities no_capabilities(void)
{
    return (struct capabilities){ .header.version = _LINUX_CAPABILITY_VERSION_3 };
}

static struct capabilities thread_capabilities(void)
{
    struct capabilities held = no_capabilities();
    (void)syscall(SYS_capget, &held.header, held.sets);
    return held;
}

static bool set_capabilities(struct capabilities wanted)
{
    return syscall(SYS_capset, &wanted.header, wanted.sets) == 0;
}

/* libc's setgroups() would change every thread. */
static bool set_thread_groups(size_t count, const gid_t *groups)
{
    return syscall(SYS_setgroups, count, groups) == 0;
}

/* Returns an array to free. */
static gid_t *thread_groups(size_t *count)
{
    int most = getgroups(0, NULL);
    gid_t *groups = xcalloc((size_t)most + 1, sizeof *groups);
    int got = getgroups(most, groups);
    *count = got > 0 ? (size_t)got : 0;
    return groups;
}

Pb__Account *account_of_process(struct arena *arena)
{
    Pb__Account *account = message_new(arena, &pb__account__descriptor);
    account->uid = geteuid();
    account->gid = getegid();
    size_t count;
    gid_t *groups = thread_groups(&count);
    for (size_t i = 0; i < count; i++)
        message_append(arena, account, groups, groups[i]);
    free(groups);
    account->has_umask = true;
    (void)umask(account->umask = umask(077));
    return account;
}

/* A setuid or setcap binary would let whoever can run it become anybody. */
bool account_can_switch(void)
{
    uint32_t held = thread_capabilities().sets[0].effective;
    return (held & SWITCHING_CAPABILITIES) == SWITCHING_CAPABILITIES && !getauxval(AT_SECURE);
}

static int cannot_switch(const Pb__Account *account, int cause, struct err *err)
{
    return err_sys(err, cause, "switch to uid %u and gid %u", account->uid, account->gid);
}

/* These calls report no error, but asking for an invalid id gives the present one. */
static bool set_file_ids(uid_t uid, gid_t gid)
{
    (void)setfsgid(gid);
    (void)setfsuid(uid);
    return (gid_t)setfsgid((gid_t)-1) == gid && (uid_t)setfsuid((uid_t)-1) == uid;
}

int account_assume(const Pb__Account *account, struct err *err)
{
    if (!account)
        return 0;
    size_t count;
    gid_t *groups = thread_groups(&count);
    if (!set_thread_groups(account->n_groups, account->groups)) {
        int cause = errno;
        free(groups);
        return cannot_switch(account, cause, err);
    }
    own.groups = groups;
    own.group_count = count;
    own.capabilities = thread_capabilities();
    struct capabilities unused = own.capabilities;
    unused.sets[0].effective = unused.sets[1].effective = 0;
    if (set_file_ids(account->uid, account->gid) && set_capabilities(unused))
        return 0;
    account_resume();
    return cannot_switch(account, EINVAL, err);
}

void account_resume(void)
{
    if (!own.groups)
        return;
    int cause = errno;
    if (!set_capabilities(own.capabilities) || !set_file_ids(geteuid(), getegid()) ||
        !set_thread_groups(own.group_count, own.groups))
        abort();
    free(own.groups);
    own.groups = NULL;
    errno = cause;
}

int account_become(const Pb__Account *account, struct err *err)
{
    uid_t uid = account->uid;
    gid_t gid = account->gid;
    /* An id of -1 would mean "no change". */
    if (!account_can_switch() || uid == (uid_t)-1 || gid == (gid_t)-1)
        return cannot_switch(account, EPERM, err);
    if (setgroups(account->n_groups, account->groups) < 0 || setresgid(gid, gid, gid) < 0 ||
        setresuid(uid, uid, uid) < 0 || !set_capabilities(no_capabilities()) ||
        prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ||
        prctl(PR_SET_DUMPABLE, 1) < 0) /* or /proc/self would be root's */
        return cannot_switch(account, errno, err);
    return 0;
}
