/* Ids in Hadoop's forms. A job's is text: job_<master's start in ms>_<number>. */
#pragma once

#include "proto/job.pb-c.h"

#include <stdbool.h>

/* AppMaster e numbers its attempts from (e - 1) times this. */
#define ATTEMPTS_PER_EPOCH 1000

/* Returned by value, so that `attempt_name(job, id).text` can be an argument. */
struct id_text {
    char text[80];
};

struct attempt_id {
    Pb__TaskKind kind;
    uint32_t task;
    uint32_t number; /* unique within the task, also across AppMasters */
};

struct id_text job_id_make(uint64_t master_started_ms, uint32_t number);
/* A valid id is safe to use as a file name. */
bool job_id_is_valid(const char *id);

/* attempt_1700000000000_0001_m_000003_0, and task_1700000000000_0001_m_000003 */
struct id_text attempt_name(const char *job, struct attempt_id id);
struct id_text task_name(const char *job, struct attempt_id id);

/* The epoch of the attempt whose number ends `name`. */
uint32_t epoch_in_name(const char *name);
/* False unless `name` is an attempt of that job. */
bool attempt_name_parse(const char *name, const char *job, struct attempt_id *id);

static inline bool attempt_id_equal(struct attempt_id a, struct attempt_id b)
{
    return a.kind == b.kind && a.task == b.task && a.number == b.number;
}

static inline struct attempt_id attempt_id_of(const Pb__AttemptId *message)
{
    return (struct attempt_id){ message->kind, message->task, message->number };
}

static inline Pb__AttemptId attempt_id_message(struct attempt_id id)
{
    Pb__AttemptId message = PB__ATTEMPT_ID__INIT;
    message.kind = id.kind;
    message.task = id.task;
    message.number = id.number;
    return message;
}
