/* A job's attempts and settings as docs/api.md gives them. Each returns a new reference. */
#pragma once

#include <jansson.h>

#include "proto/monitor.pb-c.h"

const char *task_kind_name(Pb__TaskKind kind);
const char *attempt_state_name(Pb__Attempt__State state);

json_t *attempt_json(const char *job, const Pb__Attempt *attempt);
json_t *timeline_json(const char *job, const Pb__Timeline *timeline);
json_t *job_settings_json(const Pb__JobSettings *settings);
