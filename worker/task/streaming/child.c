#include "worker/task/streaming/child.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/task_memory.h"
#include "worker/task/streaming/leftovers.h"

/* Two such pipes for each of a hundred commands fit the default allowance of one user. */
#define PIPE_BYTES (256 * KIB)
#define BLOCK_BYTES (128 * KIB)
#define LOG_BLOCK_BYTES (16 * KIB)
#define NAP_NS 200000
#define EXIT_CHECK_MS 20

enum channel {
    CHANNEL_INPUT,
    CHANNEL_OUTPUT,
    CHANNEL_LOG,
    CHANNEL_EXIT, /* a pidfd, where the kernel has them */
    CHANNEL_COUNT
};

struct child {
    struct child_run *run;
    struct pollfd channels[CHANNEL_COUNT]; /* -1 once closed */
    /* The child's end of its input, to see what it leaves there. Hence no pipe ever breaks. */
    int unread;
    pid_t pid;
    bool exited, has_failed, large_pipes;
    struct buf input, output;
    size_t written; /* of `input` */
    bool feed_ended;
    uint64_t moved; /* bytes in and out */
    uint64_t record_limit;
};

static void close_fd(int *fd)
{
    if (*fd >= 0)
        (void)close(*fd);
    *fd = -1;
}

static int open_pipes(struct child *child, int *theirs, struct err *err)
{
    child->large_pipes = true;
    for (int i = CHANNEL_INPUT; i <= CHANNEL_LOG; i++) {
        int ends[2], own = i == CHANNEL_INPUT;
        if (pipe2(ends, O_CLOEXEC) < 0)
            return err_sys(err, errno, "create a pipe");
        theirs[i] = ends[!own];
        child->channels[i] = (struct pollfd){ .fd = ends[own], .events = own ? POLLOUT : POLLIN };
        (void)fcntl(ends[own], F_SETFL, O_NONBLOCK);
        if (i != CHANNEL_LOG && fcntl(ends[own], F_SETPIPE_SZ, PIPE_BYTES) < 0)
            child->large_pipes = false;
    }
    return 0;
}

static int explain_start(const struct child *child, struct err *err)
{
    int cause = err->sys_errno;
    const char *name = path_name(child->run->request.path);
    if (cause == ENOEXEC || cause == ENOENT)
        return err_set(err, ERR_INVALID, "%s is not a program for this worker: %s", name,
                       cause == ENOEXEC ? "it is damaged, or built for another kind of machine"
                                        : "the loader that it was linked with is missing");
    const char *longest = "";
    for (char *const *entry = child->run->request.environment; entry && *entry; entry++)
        longest = strlen(*entry) > strlen(longest) ? *entry : longest;
    if (cause == E2BIG)
        return err_set(err, ERR_INVALID,
                       "the job's settings are too large for an environment, and %.*s is the "
                       "largest; ship it as a file, or set %s",
                       (int)strcspn(longest, "="), longest,
                       setting_name(SETTING_ENVIRONMENT_LIMIT));
    return -1;
}

static int start(struct child *child, struct err *err)
{
    struct spawn_request request = child->run->request;
    int *theirs = request.stdio;
    theirs[0] = theirs[1] = theirs[2] = -1;
    request.own_session = true; /* so that `kill 0` in a script spares the task */
    int rc = open_pipes(child, theirs, err);
    if (rc == 0 && (child->pid = process_spawn(&request, err)) < 0)
        rc = explain_start(child, err);
    child->unread = theirs[CHANNEL_INPUT];
    close_fd(&theirs[CHANNEL_OUTPUT]);
    close_fd(&theirs[CHANNEL_LOG]);
    if (rc == 0)
        child->channels[CHANNEL_EXIT] =
            (struct pollfd){ .fd = (int)syscall(SYS_pidfd_open, child->pid, 0), .events = POLLIN };
    return rc;
}

/* Whether there is input left to write. */
static bool refill(struct child *child)
{
    if (child->written == child->input.size && !child->feed_ended) {
        child->written = child->input.size = 0;
        child->run->feed->fill(child->run->feed, &child->input, BLOCK_BYTES);
        child->feed_ended = child->input.size < BLOCK_BYTES;
    }
    return child->written < child->input.size;
}

/* Ends with the next block ready, so that it is made while the command works. */
static void write_input(struct child *child)
{
    int *fd = &child->channels[CHANNEL_INPUT].fd;
    if (refill(child)) {
        ssize_t size =
            write(*fd, child->input.data + child->written, child->input.size - child->written);
        child->written += size > 0 ? (size_t)size : 0;
        child->moved += size > 0 ? (size_t)size : 0;
    }
    if (!refill(child))
        close_fd(fd);
}

/* Returns the bytes read, and closes the channel at its end. */
static size_t read_channel(struct pollfd *channel, char *into, size_t capacity)
{
    ssize_t size = read(channel->fd, into, capacity);
    if (size == 0)
        close_fd(&channel->fd);
    return size > 0 ? (size_t)size : 0;
}

static int take_records(struct child *child, bool last, struct err *err)
{
    struct slice rest = buf_slice(&child->output);
    if (wire_read(&child->run->reader, &rest, last, child->run->out, err) < 0)
        return -1;
    if (rest.size < child->output.size)
        buf_consume(&child->output, child->output.size - rest.size);
    if (child->output.size > child->record_limit)
        return task_refuse_record(child->record_limit, err);
    return err_forward(err, child->run->out_err);
}

static int read_output(struct child *child, struct err *err)
{
    size_t size = read_channel(&child->channels[CHANNEL_OUTPUT],
                               buf_reserve(&child->output, BLOCK_BYTES), BLOCK_BYTES);
    child->output.size += size;
    child->moved += size;
    return take_records(child, false, err);
}

static size_t read_log(struct child *child)
{
    char bytes[LOG_BLOCK_BYTES];
    size_t size = read_channel(&child->channels[CHANNEL_LOG], bytes, sizeof bytes);
    reporter_take(child->run->reporter, (struct slice){ bytes, size });
    return size;
}

/* Leaves the process unreaped, so that its id still stands for its group. */
static void check_exit(struct child *child)
{
    siginfo_t info = { 0 };
    (void)waitid(P_PID, (id_t)child->pid, &info, WEXITED | WNOHANG | WNOWAIT);
    child->exited = info.si_pid != 0;
    child->has_failed =
        info.si_status != 0 && settings_flag(child->run->task->settings, SETTING_EXIT_IS_FAILURE);
    if (child->exited)
        close_fd(&child->channels[CHANNEL_EXIT].fd);
}

/* A command reads and writes a few kilobytes at a time. Waking for each of those would cost both
 * sides more than the data does, so once a stream is under way the pipes get time to fill. */
static void let_pipes_fill(const struct child *child, uint64_t moved_lately)
{
    if (child->large_pipes && child->moved > 2 * PIPE_BYTES && moved_lately < BLOCK_BYTES / 2)
        (void)nanosleep(&(struct timespec){ .tv_nsec = NAP_NS }, NULL);
}

static int pump(struct child *child, struct err *err)
{
    struct pollfd *channels = child->channels;
    struct leftovers leftovers = { 0 };
    while (!child->exited || (channels[CHANNEL_OUTPUT].fd >= 0 && !child->has_failed)) {
        if (child->exited &&
            leftovers_watch(&leftovers, channels[CHANNEL_OUTPUT].fd, child->moved, err) < 0)
            return -1;
        bool exit_wakes = channels[CHANNEL_EXIT].fd >= 0;
        int ready = poll(channels, CHANNEL_COUNT, exit_wakes ? -1 : EXIT_CHECK_MS);
        if (ready < 0 && errno != EINTR)
            return err_sys(err, errno, "wait for the command");
        if (!child->exited && (!exit_wakes || channels[CHANNEL_EXIT].revents))
            check_exit(child);
        if (ready <= 0)
            continue;
        uint64_t moved_before = child->moved;
        task_show_activity(child->run->task);
        if (channels[CHANNEL_INPUT].revents)
            write_input(child);
        if (channels[CHANNEL_OUTPUT].revents && read_output(child, err) < 0)
            return -1;
        if (!channels[CHANNEL_LOG].revents || read_log(child) < LOG_BLOCK_BYTES / 2)
            let_pipes_fill(child, child->moved - moved_before);
    }
    return 0;
}

/* Returns the wait status. What left the process group is killed when the task ends. */
static int reap(struct child *child)
{
    (void)kill(-child->pid, SIGKILL);
    int status = 0;
    while (waitpid(child->pid, &status, 0) < 0 && errno == EINTR)
        ;
    for (size_t total = 0, size; total < MIB && (size = read_log(child));)
        total += size;
    reporter_end_line(child->run->reporter);
    return status;
}

static int judge(struct child *child, int status, struct err *err)
{
    if (child->has_failed) {
        struct buf how = { 0 };
        process_describe_exit(status, &how);
        err_format(err, ERR_USER_CODE, "%s", buf_text(&how));
        buf_free(&how);
        return -1;
    }
    int in_pipe = 0;
    (void)ioctl(child->unread, FIONREAD, &in_pipe);
    child->run->left_input = in_pipe > 0;
    /* Damage in the rest must still fail the job, and counters must not depend on timing. */
    for (; refill(child); child->written = child->input.size) {
        child->run->left_input = true;
        task_show_activity(child->run->task);
    }
    return take_records(child, true, err);
}

int child_run(struct child_run *run, struct err *err)
{
    struct child child = { .run = run, .record_limit = task_record_limit(run->task->settings) };
    for (int i = 0; i < CHANNEL_COUNT; i++)
        child.channels[i].fd = -1;
    int rc = start(&child, err);
    if (rc == 0) {
        rc = pump(&child, err);
        int status = reap(&child);
        rc = rc < 0 ? rc : judge(&child, status, err);
    }
    for (int i = 0; i < CHANNEL_COUNT; i++)
        close_fd(&child.channels[i].fd);
    close_fd(&child.unread);
    buf_free(&child.input);
    buf_free(&child.output);
    return rc;
}
