#include "client/private_cluster.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/capacity.h"
#include "base/file.h"
#include "base/log.h"
#include "base/process.h"
#include "base/task_memory.h"
#include "job/loader.h"
#include "net/address.h"
#include "storage/storage.h"
#include "streaming/job.h"

#define DAEMONS_MB 32
#define LEAST_SHARE_MB 256

struct blueprint {
    const char *dir;
    const struct daemons *daemons;
    struct master_options master;
    struct worker_options worker;
};

/* Scratch files in tmpfs would take memory, which is what a large job lacks. */
static const char *choose_scratch(const struct settings *settings)
{
    const char *chosen = settings_text(settings, SETTING_PRIVATE_SCRATCH), *in_memory = NULL;
    const char *candidates[] = { getenv("TMPDIR"), "/var/tmp", "/tmp", "." };
    for (size_t i = 0; !chosen && i < COUNT_OF(candidates); i++) {
        if (!candidates[i] || access(candidates[i], W_OK | X_OK) < 0)
            continue;
        if (!path_is_in_memory(candidates[i]))
            chosen = candidates[i];
        else if (!in_memory)
            in_memory = candidates[i];
    }
    return chosen ? chosen : in_memory ? in_memory : "/var/tmp";
}

char *private_directory(struct session *session, struct err *err)
{
    char *parent = path_absolute(choose_scratch(&session->settings), err);
    if (!parent)
        return NULL;
    char *dir = mkdtemp(arena_printf(&session->arena, "%s/.weft-scratch-XXXXXX", parent));
    if (!dir)
        err_format_errno(err, errno, "make scratch space in %s (-D %s=DIR names another place)",
                         parent, setting_name(SETTING_PRIVATE_SCRATCH));
    free(parent);
    return dir;
}

static void start_daemon(const struct blueprint *blueprint, bool is_master, const sigset_t *mask)
{
    pid_t keeper = getpid(), pid = fork();
    if (pid < 0)
        (void)raise(SIGCHLD); /* as if it had died */
    if (pid != 0)
        return;
    (void)close(is_master ? blueprint->worker.listen_fd : blueprint->master.listen_fd);
    (void)sigprocmask(SIG_UNBLOCK, mask, NULL);
    (void)signal(SIGINT, SIG_DFL);
    process_follow_parent(keeper, SIGINT); /* SIGTERM would have the worker drain */
    log_setup(is_master ? "master" : "worker", LOG_ERROR);
    struct err err;
    int rc = is_master ? blueprint->daemons->run_master(&blueprint->master, &err)
                       : blueprint->daemons->run_worker(&blueprint->worker, &err);
    if (rc < 0)
        log_error("%s", err.text);
    _exit(rc < 0);
}

/* Returns when the client has gone, a daemon has died, or the keeper is told to stop. */
static void watch(int lifeline, const sigset_t *signals, struct buf *staging)
{
    struct pollfd watched[] = { { lifeline, POLLIN, 0 }, { signalfd(-1, signals, 0), POLLIN, 0 } };
    for (;;) {
        if (poll(watched, COUNT_OF(watched), -1) < 0)
            continue;
        ssize_t got = watched[0].revents ? read(lifeline, buf_reserve(staging, KIB), KIB) : 0;
        if (got <= 0)
            return;
        staging->size += (size_t)got;
    }
}

static void remove_files(const char *dir, const char *staging)
{
    struct err err;
    if (staging && storage_of(staging)->discard(staging, &err) < 0)
        (void)fprintf(stderr, "weft: %s\n", err.text);
    if (dir_remove(dir, &err) < 0)
        (void)fprintf(stderr, "weft: %s\n", err.text);
}

static _Noreturn void keep(const struct blueprint *blueprint, int lifeline)
{
    (void)setsid(); /* Ctrl-C is for the client, which ends the job in good order */
    process_adopt_orphans();
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGHUP);
    (void)sigprocmask(SIG_BLOCK, &signals, NULL);
    /* What came before setsid() was sent to the client's group, and the client has it too. */
    while (sigtimedwait(&signals, NULL, &(struct timespec){ 0 }) > 0)
        ;
    (void)sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL, .sa_flags = SA_NOCLDSTOP },
                    NULL);
    start_daemon(blueprint, true, &signals);
    start_daemon(blueprint, false, &signals);
    (void)close(blueprint->master.listen_fd);
    (void)close(blueprint->worker.listen_fd);

    struct buf staging = { 0 };
    watch(lifeline, &signals, &staging);
    process_kill_children(NULL, NULL);
    remove_files(blueprint->dir, staging.size ? buf_text(&staging) : NULL);
    _exit(0);
}

static int start_keeper(struct private_cluster *cluster, const struct blueprint *blueprint,
                        struct err *err)
{
    int lifeline[2];
    if (pipe2(lifeline, O_CLOEXEC) < 0)
        return err_sys(err, errno, "make a pipe");
    pid_t keeper = fork();
    if (keeper == 0) {
        (void)close(lifeline[1]);
        keep(blueprint, lifeline[0]);
    }
    int rc = keeper < 0 ? err_sys(err, errno, "start a process") : 0;
    (void)close(lifeline[0]);
    if (keeper < 0)
        (void)close(lifeline[1]);
    else
        *cluster = (struct private_cluster){ keeper, lifeline[1], blueprint->dir, NULL };
    return rc;
}

void private_cluster_fit_tasks(struct settings *settings, const char *program)
{
    struct capacity host = capacity_of_host();
    uint64_t most_mb = host.memory_mb - min_u64(host.memory_mb, DAEMONS_MB);
    if (!job_is_shared_object(program) && strcmp(program, STREAMING_PROGRAM) != 0)
        most_mb = min_u64(most_mb, max_u64(most_mb / host.cores, LEAST_SHARE_MB));
    task_memory_lower_defaults(settings, (uint32_t)most_mb);
}

int private_cluster_start(struct private_cluster *cluster, struct session *session,
                          const struct daemons *daemons, Pb__Submission *job, struct err *err)
{
    const char *dir = private_directory(session, err);
    if (!dir)
        return -1;
    struct arena *arena = &session->arena;
    struct secret secret = secret_generate();
    session->master = arena_printf(arena, UNIX_PREFIX "%s/master.socket", dir);
    /* Before the forks, so that OpenSSL starts up once rather than three times. */
    session->credential = credential_of_secret(&secret, ROLE_OPERATOR, session->master);
    int rc = session_connect(session, err);

    const char *shuffle = arena_printf(arena, UNIX_PREFIX "%s/worker.socket", dir);
    uint32_t slots = (uint32_t)settings_integer(&session->settings, SETTING_PRIVATE_SLOTS);
    struct capacity host = capacity_of_host();
    uint64_t memory_mb = slots ? (uint64_t)slots * job->task_memory_mb : host.memory_mb;
    struct blueprint blueprint = {
        .dir = dir,
        .daemons = daemons,
        .master = { .secret = secret,
                    .state_dir = arena_printf(arena, "%s/master", dir),
                    .status.fd = -1 },
        .worker = { .credential = credential_of_secret(&secret, ROLE_WORKER, session->master),
                    .master = session->master,
                    .scratch_dirs = (const char *[]){ dir, NULL },
                    .slots = slots ? slots : host.cores,
                    .memory_mb = (uint32_t)clamp_u64(memory_mb, job->task_memory_mb, UINT32_MAX),
                    .listen = shuffle,
                    .address = shuffle },
    };
    job->task_cores = (uint32_t)min_u64(job->task_cores, blueprint.worker.slots);
    /* With the sockets open first, nobody has to wait for anybody to be ready. */
    struct address bound;
    int master_fd = blueprint.master.listen_fd = address_listen(session->master, &bound, err);
    int worker_fd = blueprint.worker.listen_fd = address_listen(shuffle, &bound, err);
    rc = rc < 0 || master_fd < 0 || worker_fd < 0 ? -1 : start_keeper(cluster, &blueprint, err);
    (void)close(master_fd);
    (void)close(worker_fd);
    struct err ignored;
    if (rc < 0)
        (void)dir_remove(dir, &ignored);
    return rc < 0 ? err_wrap(err, "start a private cluster") : 0;
}

void private_cluster_will_stage(struct private_cluster *cluster, const char *staging)
{
    cluster->staging = staging;
    if (cluster->keeper)
        (void)dprintf(cluster->lifeline, "%s", staging);
}

void private_cluster_stop(struct private_cluster *cluster)
{
    if (!cluster->keeper)
        return;
    (void)close(cluster->lifeline);
    int status = 0;
    while (waitpid(cluster->keeper, &status, 0) < 0 && errno == EINTR)
        ;
    if (WIFSIGNALED(status)) /* the daemons follow it by themselves */
        remove_files(cluster->dir, cluster->staging);
    cluster->keeper = 0;
}
