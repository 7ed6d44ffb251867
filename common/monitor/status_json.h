/* Jobs, workers and queues as docs/api.md gives them, for the commands and the status listener
 * alike. Each returns a new reference. */
#pragma once

#include <jansson.h>

#include "proto/master.pb-c.h"

json_t *job_status_json(const Pb__JobStatus *status);
json_t *job_list_json(const Pb__JobList *list);
json_t *node_list_json(const Pb__NodeList *list);
json_t *queue_list_json(const Pb__QueueList *list);
json_t *findings_json(const Pb__JobReport *report); /* which may be NULL */
/* {group: {name: value}}; `counters` may be NULL. */
json_t *counters_json(const Pb__Counters *counters);
