#include "base/process.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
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

/* The file holds numbers, each followed by a space. */
static void visit_listed(int thread_dir, process_visit_fn *visit, void *context)
{
    int fd = openat(thread_dir, "children", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    pid_t pid = 0;
    char text[4096];
    for (ssize_t size; (size = read(fd, text, sizeof text)) > 0;) {
        for (ssize_t i = 0; i < size; i++) {
            if (text[i] == ' ')
                visit(pid, context);
            pid = text[i] == ' ' ? 0 : 10 * pid + (text[i] - '0');
        }
    }
    (void)close(fd);
}

/* Each thread has its own list. opendir() would allocate, which a signal handler must not. */
void process_each_child(const char *threads_path, process_visit_fn *visit, void *context)
{
    int threads = open(threads_path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (threads < 0)
        return;
    struct dirent64 entries[8];
    for (ssize_t size; (size = getdents64(threads, entries, sizeof entries)) > 0;) {
        const struct dirent64 *entry;
        for (ssize_t at = 0; at < size; at += entry->d_reclen) {
            entry = (const struct dirent64 *)((const char *)entries + at);
            int thread =
                entry->d_name[0] == '.' ? -1 : openat(threads, entry->d_name, O_PATH | O_CLOEXEC);
            if (thread >= 0) {
                visit_listed(thread, visit, context);
                (void)close(thread);
            }
        }
    }
    (void)close(threads);
}

struct killing {
    bool (*spare)(pid_t child, void *context);
    void *context;
    pid_t killed[256];
    size_t count;
};

static void kill_child(pid_t child, void *context)
{
    struct killing *killing = context;
    if (killing->count < COUNT_OF(killing->killed) &&
        !(killing->spare && killing->spare(child, killing->context)) && kill(child, SIGKILL) == 0)
        killing->killed[killing->count++] = child;
}

void process_kill_children(bool (*spare)(pid_t child, void *context), void *context)
{
    struct killing killing = { .spare = spare, .context = context };
    do {
        killing.count = 0;
        process_each_child("/proc/self/task", kill_child, &killing);
        for (size_t i = 0; i < killing.count; i++)
            while (waitpid(killing.killed[i], NULL, 0) < 0 && errno == EINTR)
                ;
    } while (killing.count);
}

void process_follow_parent(pid_t parent, int signal_number)
{
    (void)prctl(PR_SET_PDEATHSIG, signal_number);
    if (getppid() != parent)
        (void)raise(signal_number);
}

void process_reserve_stdio(void)
{
    for (int fd = 0; fd < 3; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            (void)open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

uint64_t process_file_limit(void)
{
    struct rlimit files = { 0 };
    (void)getrlimit(RLIMIT_NOFILE, &files);
    return files.rlim_cur;
}

void process_raise_file_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = max_u64(limit.rlim_cur, min_u64(limit.rlim_max, 65536));
        (void)setrlimit(RLIMIT_NOFILE, &limit);
    }
}
