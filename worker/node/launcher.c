/* Containers as processes. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/process.h"
#include "net/address.h"
#include "proto/launch.pb-c.h"
#include "worker/node/node.h"

#define LOG_TAIL_BYTES (4 * KIB)

static char *container_file(struct local_container *container, const char *dir, const char *suffix)
{
    return arena_printf(&container->arena, "%s/container-%" PRIx64 ".%s", dir, container->order->id,
                        suffix);
}

void container_fail(struct local_container *container, const char *cause)
{
    container->exit = message_new(&container->arena, &pb__container_exit__descriptor);
    container->exit->id = container->order->id;
    container->exit->cause = arena_strdup(&container->arena, cause);
    container->job = NULL;
    container->pid = 0;
}

/* Returns a file in memory, for the container's standard input. */
static int write_launch(struct worker *worker, struct local_container *container, struct err *err)
{
    const struct worker_options *options = worker->options;
    struct address any_port = address_combine(options->listen, "any:0");
    Pb__Launch launch = PB__LAUNCH__INIT;
    launch.container = container->order;
    launch.node = &worker->info;
    launch.master = (char *)options->master;
    launch.master_key =
        (ProtobufCBinaryData){ sizeof worker->master.key, worker->master.key.bytes };
    launch.token = (char *)container->job->token;
    launch.account = (Pb__Account *)container->job->account;
    /* Under another account, the submitter's umask could hide the output from the submitter. */
    const Pb__Account *submitter = container->job->submission->account;
    launch.has_umask =
        submitter && submitter->has_umask && (launch.account || submitter->uid == geteuid());
    launch.umask = launch.has_umask ? submitter->umask : 0;
    launch.job_dir = (char *)container->job->dir;
    launch.scratch_dirs = container->job->dirs;
    launch.n_scratch_dirs = worker->disks.count;
    launch.spec_path = (char *)container->job->spec_path;
    launch.listen = address_is_unix(options->listen)
                        ? arena_printf(&container->arena, UNIX_PREFIX "%s",
                                       container_file(container, container->job->dir, "socket"))
                        : any_port.text;
    launch.worker_pid = getpid();
    launch.cgroup = (char *)container->cgroup;

    struct buf packed = { 0 };
    message_pack(&launch.base, &packed);
    int fd = memfd_create("launch", MFD_CLOEXEC);
    if (fd < 0 || file_write_at(fd, buf_slice(&packed), 0) < 0) {
        err_format_errno(err, errno, "pass a container its launch message");
        if (fd >= 0)
            (void)close(fd);
        fd = -1;
    }
    buf_free(&packed);
    return fd;
}

static pid_t spawn(struct local_container *container, int launch_fd, struct err *err)
{
    const char *log_path = container->log_path =
        container_file(container, container->job->log_dir, "log");
    int log_fd = open(log_path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (log_fd < 0)
        return err_sys(err, errno, "create %s", log_path);
    if (container->job->account) /* to open it again through /proc; its directory is closed */
        (void)fchmod(log_fd, 0666);
    const Pb__Container *order = container->order;
    struct spawn_request request = {
        .path = "/proc/self/exe", /* this very version, even if it has been replaced on disk */
        .argv = (char *[]){ "weft", order->app_master ? "task" : "appmaster", order->job, NULL },
        .environment = job_environment(container->job, &container->arena),
        .stdio = { launch_fd, log_fd, log_fd },
        .own_session = true,
    };
    pid_t pid = process_spawn(&request, err);
    (void)close(log_fd);
    return pid;
}

void container_start(struct worker *worker, struct local_container *container)
{
    struct err err;
    container->cgroup = task_cgroup_dir(&worker->cgroups, container->order->id, &container->arena);
    int launch_fd = write_launch(worker, container, &err);
    container->pid = launch_fd < 0 ? -1 : spawn(container, launch_fd, &err);
    if (launch_fd >= 0)
        (void)close(launch_fd);
    if (container->pid < 0) {
        container_fail(container, err.text);
        return;
    }
    limits_confine(worker, container);
    log_info("%s: started %s as process %d", container->order->job,
             container->order->app_master ? "a task container" : "the AppMaster", container->pid);
}

static struct local_container *container_of_pid(const struct worker *worker, pid_t pid)
{
    VEC_EACH (container, &worker->containers)
        if ((*container)->pid == pid)
            return *container;
    return NULL;
}

static bool is_container(pid_t pid, void *worker)
{
    return container_of_pid(worker, pid) != NULL;
}

/* Freeing a large file's blocks takes too long for the loop. */
static void remove_log(void *path)
{
    (void)unlink(path);
}

static void record_exit(struct worker *worker, struct local_container *container, int wait_status)
{
    struct buf cause = { 0 }, log = { 0 };
    limits_release(worker, container);
    buf_printf(&cause, "%s", container->killed_for ? container->killed_for : "its process ");
    if (!container->killed_for)
        process_describe_exit(wait_status, &cause);
    file_read_tail(container->log_path, LOG_TAIL_BYTES, &log);
    if (container->ordered && wait_status != 0)
        log_warn("%s: a container ended: %s", container->order->job, buf_text(&cause));
    container_fail(container, buf_text(&cause));
    loop_offload(worker->loop, remove_log, free, xstrdup(container->log_path));
    container->exit->has_log_tail = true;
    container->exit->log_tail =
        field_of_slice((struct slice){ arena_copy(&container->arena, buf_slice(&log)), log.size });
    buf_free(&cause);
    buf_free(&log);
}

void containers_reap(struct worker *worker)
{
    int wait_status;
    for (pid_t pid; (pid = waitpid(-1, &wait_status, WNOHANG)) > 0;) {
        struct local_container *container = container_of_pid(worker, pid);
        if (container)
            record_exit(worker, container, wait_status);
    }
    /* A living container adopts its own orphans, so any other child is from a dead one. */
    process_kill_children(is_container, worker);
    state_link_push(worker->link);
}
