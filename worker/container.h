/* What every container's process starts with, an AppMaster's and a task's alike. */
#pragma once

#include "base/message.h"
#include "base/settings.h"
#include "net/rpc_client.h"
#include "proto/launch.pb-c.h"
#include "proto/task.pb-c.h"

/* Where a job's staged files are, under its directory on a worker. */
#define JOB_FILES_DIR "files"

struct container_context {
    struct arena arena;
    const Pb__Launch *launch;
    const char *job;
    const Pb__JobSpec *spec;
    struct settings settings;
    const char *s3_access; /* a file, which only a job that uses S3 has */
};

/* Reads the launch message from standard input, becomes the job's account, and reads the job's
 * description. From here on the process and all that it starts end when the worker does, and on
 * SIGHUP. */
int container_enter(struct container_context *context, struct err *err);

/* Where the next scratch file should go. */
const char *container_scratch_dir(const struct container_context *context) NEVER_NULL;

/* Each server as this job calls it. */
struct rpc_peer container_master_peer(const struct container_context *context);
struct rpc_peer container_worker_peer(const struct container_context *context,
                                      const Pb__Node *worker);
struct rpc_peer container_app_master_peer(const struct container_context *context);
