/* What the targets that run an AppMaster's core share. */
#pragma once

#include "proto/journal.pb-c.h"
#include "tests/fuzz/messages.h"
#include "worker/appmaster/core/job.h"

/* Takes three choices: maps, reducers, and whether there is a sample. */
Pb__JournalPlan draw_plan(struct slice *input);
struct job_config config_of_plan(const Pb__JournalPlan *plan);
/* Its counts match its tasks, and its reports are well formed. */
void check_job(const struct job *job);
