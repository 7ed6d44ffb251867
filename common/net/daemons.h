/* What the master and a worker are started with, by their commands or by a private cluster. */
#pragma once

#include "base/settings.h"
#include "net/auth.h"

struct status_options {
    int fd; /* or -1 */
    bool uses_tls;
    const char *url;                         /* with no slash at its end */
    const char *certificate_file, *key_file; /* NULL for ones that the master makes */
};

struct master_options {
    struct secret secret;
    /* A private cluster's master has no use for durable state, but still needs the directory. */
    const char *state_dir;
    bool durable;
    struct settings settings; /* borrowed; they declare the queues */
    int listen_fd;
    struct status_options status;
    void (*on_ready)(void); /* called once nothing can refuse the start; or NULL */
};

struct worker_options {
    struct credential credential;
    const char *credential_path; /* absolute; NULL for a private cluster */
    bool switches_user;          /* it runs each job as the job's account */
    const char *master;
    const char *const *scratch_dirs; /* absolute; ended by NULL */
    uint32_t slots, memory_mb;
    bool uses_cgroups; /* for its containers, if it may make them */
    int listen_fd;
    const char *listen;  /* the address of that socket */
    const char *address; /* the same, as peers reach it */
};

/* Each runs until SIGTERM or SIGINT. SIGTERM has a worker drain first. */
struct daemons {
    int (*run_master)(const struct master_options *options, struct err *err);
    int (*run_worker)(const struct worker_options *options, struct err *err);
};
