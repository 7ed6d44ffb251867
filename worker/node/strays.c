/* The mark is the value of RLIMIT_LOCKS, which Linux has ignored since 2.4. Unlike a process group
 * or a variable it survives setsid and `env -i`, and unlike a cgroup it needs no privilege. */
#include "worker/node/strays.h"

#include <dirent.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/pidfd.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"

#define MOST_ROUNDS 20
#define EXIT_PATIENCE_MS 100

/* A copy of the directory, or a new one that reuses the inode, gives another mark. The result is
 * far from any limit that a person would set, and from "unlimited". */
static bool mark_of(int lock_fd, rlim_t *mark)
{
    struct stat lock;
    if (fstat(lock_fd, &lock) < 0)
        return false;
    const uint64_t parts[] = { lock.st_dev, lock.st_ino, lock.st_mtim.tv_sec,
                               lock.st_mtim.tv_nsec };
    uint64_t hash = 0;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        hash = (hash ^ hash >> 32 ^ parts[i]) * 0x9E3779B97F4A7C15;
    *mark = hash >> 3 | (uint64_t)1 << 61;
    return true;
}

void strays_mark(int lock_fd)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_LOCKS, &limit) < 0 || !mark_of(lock_fd, &limit.rlim_cur) ||
        setrlimit(RLIMIT_LOCKS, &limit) < 0)
        log_warn("cannot set the limit on file locks (%s), so processes may outlive a worker that "
                 "is killed; start it with `ulimit -x unlimited`",
                 strerror(errno));
}

static bool has_exited(int pidfd, int patience_ms)
{
    return poll(&(struct pollfd){ pidfd, POLLIN, 0 }, 1, patience_ms) > 0;
}

/* prlimit() would not tell of another user's process. */
static bool is_marked(pid_t pid, rlim_t mark)
{
    static const char label[] = "\nMax file locks";
    char *path = xasprintf("/proc/%d/limits", pid);
    struct buf limits = { 0 };
    struct err gone;
    const char *line =
        file_read(path, MIB, &limits, &gone) == 0 ? strstr(buf_text(&limits), label) : NULL;
    bool marked = line && strtoull(line + strlen(label), NULL, 10) == mark;
    buf_free(&limits);
    free(path);
    return marked;
}

/* The descriptor is opened before the mark is read, so a recycled pid cannot get the signal. */
static bool kill_if_marked(pid_t pid, rlim_t mark)
{
    int pidfd = pidfd_open(pid, 0);
    if (pidfd < 0)
        return false;
    bool killed = is_marked(pid, mark) && !has_exited(pidfd, 0) &&
                  pidfd_send_signal(pidfd, SIGKILL, NULL, 0) == 0;
    if (killed) {
        log_warn("killed process %d, which an earlier worker left behind", pid);
        (void)has_exited(pidfd, EXIT_PATIENCE_MS);
    }
    (void)close(pidfd);
    return killed;
}

static bool kill_marked(rlim_t mark)
{
    DIR *processes = opendir("/proc");
    if (!processes)
        return false;
    bool any = false;
    int64_t pid;
    for (const struct dirent *entry; (entry = readdir(processes));)
        if (text_to_integer(entry->d_name, &pid) && pid != getpid())
            any |= kill_if_marked((pid_t)pid, mark);
    (void)closedir(processes);
    return any;
}

void strays_kill(int lock_fd)
{
    rlim_t mark;
    if (!mark_of(lock_fd, &mark))
        return;
    /* They may start others meanwhile. */
    for (int round = 0; round < MOST_ROUNDS && kill_marked(mark); round++)
        ;
}
