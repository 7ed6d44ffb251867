/* Job and worker status as people and programs see it. The CLI and the status endpoint agree. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

#include "base/arena.h"
#include "proto/master.pb-c.h"

const char *enum_name(const ProtobufCEnumDescriptor *descriptor, int number);
const char *job_state_name(Pb__JobState state);
const char *node_state_name(Pb__NodeState state);
/* The same in YARN's words. */
const char *yarn_state_name(Pb__JobState state);
const char *yarn_final_state_name(Pb__JobState state);
const char *yarn_node_state_name(const Pb__NodeStatus *status);
/* "N/A" if `status_url` is NULL. */
const char *job_page_url(const char *status_url, const char *job, struct arena *arena) NEVER_NULL;

#define JOB_STATES (PB__JOB_STATE__KILLED + 1)
/* Bits, by JobState. */
#define ENDED_STATES                                                                               \
    (1U << PB__JOB_STATE__SUCCEEDED | 1U << PB__JOB_STATE__FAILED | 1U << PB__JOB_STATE__KILLED)

static inline bool job_state_is_final(Pb__JobState state)
{
    return state == PB__JOB_STATE__SUCCEEDED || state == PB__JOB_STATE__FAILED ||
           state == PB__JOB_STATE__KILLED;
}

/* From 0 to 1. `report` may be NULL. */
double job_progress(const Pb__JobReport *report);
/* What a list shows: no files, counters, failures or findings. Borrows from `record`. */
Pb__JobRecord *job_record_brief(const Pb__JobRecord *record, struct arena *arena) NEVER_NULL;

/* Each returns a new reference. Bytes that are not printable UTF-8 appear as \xNN. */
/* Any bytes as a string. Keeps line breaks, which JSON can carry. */
json_t *bytes_json(struct slice bytes);
json_t *text_json(const char *text); /* null for NULL */
json_t *number_json(bool is_set, uint64_t number);
json_t *share_json(double share); /* kept within 0 and 1 */
json_t *job_status_json(const Pb__JobStatus *status);
json_t *job_list_json(const Pb__JobList *list);
json_t *node_list_json(const Pb__NodeList *list);
json_t *queue_list_json(const Pb__QueueList *list);
json_t *findings_json(const Pb__JobReport *report); /* which may be NULL */
/* {group: {name: value}}; `counters` may be NULL. */
json_t *counters_json(const Pb__Counters *counters);
