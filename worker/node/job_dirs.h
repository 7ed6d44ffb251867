/* A job's directory on one of a worker's disks.
 *
 * If the job runs as the worker, its files are directly in that directory. If it runs as another
 * account, the directory is the worker's, and holds two more:
 *   own    the account's, for all of the job's files. The worker enters it only as that account.
 *   logs   the worker's. A container reaches its log only through the descriptor it was given. */
#pragma once

#include "base/account.h"

#define JOB_OWN_DIR "own"
#define JOB_LOGS_DIR "logs"

/* `dir` is in a scratch directory's ROOT, and must not exist. */
int job_dir_create_for(const char *dir, const Pb__Account *account, struct err *err);
/* Removes the account's part, if there is one. What remains is safe for the worker to remove. */
int job_dir_remove_own(const char *dir, struct err *err);
