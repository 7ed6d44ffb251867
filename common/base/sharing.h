/* How a cluster is shared, as its settings say: the master's queues, and a job's place in them. */
#pragma once

#include "base/settings.h"

#define DEFAULT_QUEUE "default"
#define MOST_PREFERENCES 64 /* of workers, in an AppMaster's request */
#define SHELTER_AFTER 100   /* attempts, after which a task is no longer killed for other jobs */

struct queue_config {
    char *name;
    double weight;
    uint32_t max_cores, max_jobs; /* 0 for no limit */
    uint64_t max_memory_mb;
};

struct sharing {
    VEC(struct queue_config) queues; /* DEFAULT_QUEUE is the first */
    uint64_t grace_ms;
};

/* Call sharing_free() whether or not it fails. */
int sharing_load(struct sharing *sharing, const struct settings *settings, struct err *err);
void sharing_free(struct sharing *sharing);

/* Fails for a setting that only the master reads, so that it does not seem to be obeyed. */
int sharing_refuse_in_job(const struct settings *typed, struct err *err);
/* Borrowed from the settings. */
const char *job_queue_name(const struct settings *settings);
int job_priority(const struct settings *settings, uint32_t *priority, struct err *err);
int job_check_local_paths(const struct settings *settings, struct err *err);

/* Whether `name` is that worker's name, HOST:PORT, or just its host. */
bool worker_is_called(const char *worker, const char *name);
