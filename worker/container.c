#include "worker/container.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/account.h"
#include "base/file.h"
#include "base/process.h"
#include "net/address.h"
#include "storage/s3/s3.h"
#include "worker/scratch.h"
#include "worker/steps.h"

#define MAX_SPEC_BYTES (2 * GIB)

static pid_t worker_pid;

static void end_with_children(int signal_number)
{
    process_kill_children(NULL, NULL); // NOLINT(bugprone-signal-handler): it is written to be safe
    _exit(128 + signal_number);
}

/* The worker's death sends SIGCONT, which alone also reaches a container that has been stopped. */
static void end_if_worker_gone(int signal_number)
{
    if (getppid() != worker_pid)
        end_with_children(signal_number);
}

static int move_in(const Pb__Launch *launch, struct arena *arena, struct err *err)
{
    if (launch->account && account_become(launch->account, err) < 0)
        return -1;
    if (launch->has_umask)
        (void)umask(launch->umask);
    const char *files = arena_printf(arena, "%s/" JOB_FILES_DIR, launch->job_dir);
    return chdir(files) < 0 ? err_sys(err, errno, "enter %s", files) : 0;
}

static int take_settings(struct container_context *context, struct err *err)
{
    settings_free(&context->settings);
    for (size_t i = 0; i < context->spec->n_settings; i++) {
        const Pb__Setting *setting = context->spec->settings[i];
        if (settings_set(&context->settings, setting->name, setting->value, err) < 0)
            return -1;
    }
    return 0;
}

static void configure_s3(struct container_context *context)
{
    const Pb__Launch *launch = context->launch;
    context->s3_access = arena_printf(&context->arena, "%s/" S3_ACCESS_FILE, launch->job_dir);
    s3_configure(&(struct s3_setup){ .settings = &context->settings,
                                     .access_file = context->s3_access,
                                     .scratch_dir = launch->job_dir,
                                     .memory_bytes = launch->container->memory_mb * MIB });
}

static int read_messages(struct container_context *context, struct buf *bytes, struct err *err)
{
    if (file_read_rest(STDIN_FILENO, MIB, bytes, err) < 0)
        return -1;
    context->launch =
        message_unpack(&context->arena, &pb__launch__descriptor, buf_slice(bytes), err);
    if (!context->launch)
        return err_wrap(err, "this command is for workers to run");
    bytes->size = 0;
    if (move_in(context->launch, &context->arena, err) < 0 ||
        file_read(context->launch->spec_path, MAX_SPEC_BYTES, bytes, err) < 0)
        return -1;
    context->spec =
        message_unpack(&context->arena, &pb__job_spec__descriptor, buf_slice(bytes), err);
    if (!context->spec || take_settings(context, err) < 0)
        return -1;
    configure_s3(context);
    const Pb__StepPosition *step = context->launch->container->step;
    if (!step)
        return 0;
    context->spec = step_spec(context->spec, step, &context->arena, err);
    return context->spec ? take_settings(context, err) : -1;
}

int container_enter(struct container_context *context, struct err *err)
{
    *context = (struct container_context){ 0 };
    (void)prctl(PR_SET_NAME, "weft"); /* rather than "exe" */
    struct buf bytes = { 0 };
    int rc = read_messages(context, &bytes, err);
    buf_free(&bytes);
    if (rc < 0)
        return -1;
    context->job = context->launch->container->job;
    process_adopt_orphans();
    worker_pid = context->launch->worker_pid;
    (void)signal(SIGHUP, end_with_children);
    (void)signal(SIGCONT, end_if_worker_gone);
    process_follow_parent(worker_pid, SIGCONT);
    const Pb__Launch *launch = context->launch;
    for (size_t i = 0; launch->container->step && i < launch->n_scratch_dirs; i++)
        step_forget_map_outputs(launch->scratch_dirs[i], launch->container->step);
    return 0;
}

const char *container_scratch_dir(const struct container_context *context)
{
    const Pb__Launch *launch = context->launch;
    return launch->scratch_dirs[scratch_choose(launch->scratch_dirs, launch->n_scratch_dirs)];
}

static struct rpc_peer peer_with_key(const struct container_context *context, const char *address,
                                     ProtobufCBinaryData public_key)
{
    struct rpc_peer peer = { .address = address, .token = context->launch->token };
    struct slice key = slice_of_field(public_key);
    memcpy(peer.key.bytes, key.data, min_u64(key.size, sizeof peer.key.bytes));
    return peer;
}

struct rpc_peer container_master_peer(const struct container_context *context)
{
    return peer_with_key(context, context->launch->master, context->launch->master_key);
}

struct rpc_peer container_worker_peer(const struct container_context *context,
                                      const Pb__Node *worker)
{
    return peer_with_key(context, worker->address, worker->key);
}

struct rpc_peer container_app_master_peer(const struct container_context *context)
{
    return rpc_peer_of(context->launch->container->app_master, context->launch->token,
                       context->launch->token);
}
