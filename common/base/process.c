#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

pid_t process_spawn(const struct spawn_request *request, struct err *err)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int fd = 0; fd < 3; fd++)
        posix_spawn_file_actions_adddup2(&actions, request->stdio[fd], fd);
    posix_spawn_file_actions_addclosefrom_np(&actions, 3);
    if (request->directory)
        posix_spawn_file_actions_addchdir_np(&actions, request->directory);

    posix_spawnattr_t attributes;
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                              (request->own_session ? POSIX_SPAWN_SETSID : 0));

    pid_t pid;
    int rc = posix_spawn(&pid, request->path, &actions, &attributes, request->argv,
                         request->environment ? request->environment : environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return rc == 0 ? pid : err_sys(err, rc, "start %s", request->argv[0]);
}

void process_describe_exit(int wait_status, struct buf *out)
{
    if (WIFSIGNALED(wait_status))
        buf_printf(out, "was killed by signal %d (%s)", WTERMSIG(wait_status),
                   strsignal(WTERMSIG(wait_status)));
    else
        buf_printf(out, "exited with status %d", WEXITSTATUS(wait_status));
}

void process_adopt_orphans(void)
{
    (void)prctl(PR_SET_CHILD_SUBREAPER, 1);
}

/* Orphans go to the main thread, which is also where signal handlers run. */
static size_t list_children(pid_t *children, size_t capacity, bool (*spare)(pid_t, void *),
                            void *context)
{
    int fd = open("/proc/thread-self/children", O_RDONLY | O_CLOEXEC);
    size_t count = 0;
    pid_t pid = 0;
    char text[4096];
    for (ssize_t size; fd >= 0 && (size = read(fd, text, sizeof text)) > 0;) {
        for (ssize_t i = 0; i < size; i++) {
            if (text[i] != ' ') {
                pid = 10 * pid + (text[i] - '0');
                continue;
            }
            if (count < capacity && !(spare && spare(pid, context)))
                children[count++] = pid;
            pid = 0;
        }
    }
    if (fd >= 0)
        (void)close(fd);
    return count;
}

void process_kill_children(bool (*spare)(pid_t child, void *context), void *context)
{
    pid_t children[256];
    for (size_t count; (count = list_children(children, COUNT_OF(children), spare, context));) {
        size_t killed = 0;
        for (size_t i = 0; i < count; i++)
            if (kill(children[i], SIGKILL) == 0)
                children[killed++] = children[i];
        for (size_t i = 0; i < killed; i++)
            while (waitpid(children[i], NULL, 0) < 0 && errno == EINTR)
                ;
        if (!killed) /* they belong to another user now */
            break;
    }
}

void process_follow_parent(pid_t parent, int signal_number)
{
    (void)prctl(PR_SET_PDEATHSIG, signal_number);
    if (getppid() != parent)
        (void)raise(signal_number);
}

void process_raise_file_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = max_u64(limit.rlim_cur, min_u64(limit.rlim_max, 65536));
        (void)setrlimit(RLIMIT_NOFILE, &limit);
    }
}

unsigned process_core_count(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (unsigned)CPU_COUNT(&allowed) : 1;
}
