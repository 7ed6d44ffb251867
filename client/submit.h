/* From a job's description to its end: the part that all job commands share. */
#pragma once

#include "client/commands.h"
#include "client/follow.h"
#include "client/shipping.h"

/* A zeroed one is empty. Its settings are the session's. */
struct job_request {
    Pb__JobSpec spec; /* the command initialises it, and sets what describes the program */
    const char *name;
    text_list inputs;
    const char *output;
    shipment files;
    bool detach;
    struct follow_style style;
    void (*review)(const Pb__Counters *counters); /* optional: called after a success */
};

/* Applies "name=value" settings, and remarks on names that look mistyped. */
int job_request_set(struct session *session, const text_list *assignments, struct err *err);
/* Ships each of a comma-separated list of PATH or PATH#NAME. */
int job_request_ship(struct job_request *request, struct session *session, const char *list,
                     struct err *err);
/* The same, with `directory` (empty, or ending in a slash) before each name. */
int job_request_ship_into(struct job_request *request, struct session *session, const char *list,
                          const char *directory, struct err *err);
/* The name under which this process submits jobs. */
char *job_user_name(struct arena *arena) NEVER_NULL;

/* Moves `inputs` into the spec, as the files that they stand for. Running the job does it too. */
int job_request_list_inputs(struct job_request *request, struct session *session, struct err *err);

/* Borrows the settings. */
void job_spec_add_settings(Pb__JobSpec *spec, const struct settings *settings, struct arena *arena);

/* Checks all that can be checked here, submits the job, to a private cluster if no master is named,
 * and follows it. Returns as a command does. */
int job_request_run(struct job_request *request, struct session *session,
                    const struct daemons *daemons, struct err *err);
void job_request_free(struct job_request *request);
