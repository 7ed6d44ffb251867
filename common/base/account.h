/* Acting as the account that a job runs as. It takes CAP_SETUID and CAP_SETGID. */
#pragma once

#include "base/arena.h"
#include "proto/job.pb-c.h"

/* Whether the job came with a user's token. */
static inline bool job_has_named_user(const Pb__Submission *job)
{
    return job->account && job->account->named;
}

/* This process's effective ids, groups and umask. Call it while there is only one thread. */
Pb__Account *account_of_process(struct arena *arena) NEVER_NULL;
/* Whether this process can become any account, and can still stop a child that has. */
bool account_can_switch(void);

/* Until account_resume(), this thread opens, creates and removes files with the account's rights
 * alone. So links and renames in the account's directories can lead it nowhere that the account
 * could not go itself. With NULL, neither does anything. They do not nest. */
int account_assume(const Pb__Account *account, struct err *err);
void account_resume(void);

/* For good, with no capability and no way to gain one. Call it while there is only one thread. */
int account_become(const Pb__Account *account, struct err *err);
