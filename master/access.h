/* What the master lets each caller do. docs/security.md has the trust model. */
#pragma once

#include "net/rpc_server.h"
#include "proto/master.pb-c.h"

#define ROLES_THAT_SUBMIT (ROLE_OPERATOR | ROLE_USER)
#define ROLES_THAT_READ (ROLES_THAT_SUBMIT | ROLE_MONITOR)

struct master;

/* Fails for a token that is missing, wrong or revoked, or whose job has ended. */
int master_authenticate(const struct master *master, const char *bearer, struct caller *caller,
                        struct err *err);
/* Whether the token that once authenticated `caller` still would. */
bool master_caller_is_current(const struct master *master, const struct caller *caller);

/* Its status, counters, logs and masked settings. */
bool caller_may_read_job(const struct caller *caller, const Pb__Submission *job);
/* Killing it, and reading its staged files. */
bool caller_may_control_job(const struct caller *caller, const Pb__Submission *job);

/* Refuses a user any job but their own, whether it is submitted or still being staged. */
int access_admit_to_job(const struct rpc_call *call, const char *job, struct err *err);
/* For a user: checks that some worker could run their job, and gives the account that it will run
 * as. Others get NULL. */
int access_user_account(struct rpc_call *call, Pb__Account **account, struct err *err);
/* Refuses it once the job is submitted, and keeps a user from taking the last of the disk, which
 * would stop the master. */
int access_check_upload(const struct rpc_call *call, const char *job, struct err *err);
/* The submission as it is to be recorded: whose job it is comes from the token. NULL if refused. */
Pb__Submission *access_vet_submission(struct rpc_call *call, const Pb__Submission *claimed,
                                      struct err *err);
/* Hides from a monitor the staging place, whose name may be all that keeps others out of it. */
void access_trim_status(struct rpc_call *call, Pb__JobStatus *status);
/* Adds the token of each job that the orders bring to a worker. */
void access_add_job_tokens(struct rpc_call *call, Pb__NodeOrders *orders);
