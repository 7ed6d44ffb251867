/* Jobs and workers in YARN's words, for its commands and its REST API. */
#pragma once

#include "base/arena.h"
#include "base/ids.h"
#include "proto/master.pb-c.h"

struct id_text application_id(const char *job);
/* NULL unless `id` starts as an application's does. The rest is not checked. */
const char *job_of_application(const char *id, struct arena *arena);

const char *yarn_state_name(Pb__JobState state);
const char *yarn_final_state_name(Pb__JobState state);
const char *yarn_node_state_name(const Pb__NodeStatus *status);
/* "N/A" if `status_url` is NULL. */
const char *job_page_url(const char *status_url, const char *job, struct arena *arena) NEVER_NULL;
