/* Brings a reducer its partition of every map's output, as one sorted stream. */
#pragma once

#include "worker/task/task.h"

struct shuffle;

struct shuffle *shuffle_new(struct task *task) NEVER_NULL;
/* Copies and merges, on several threads, until one merge can read all that is left. */
int shuffle_gather(struct shuffle *shuffle, struct err *err);
/* Starts that merge. The stream lasts as long as the shuffle. */
struct record_stream *shuffle_read(struct shuffle *shuffle) NEVER_NULL;
/* Returns the stream's error, if any. If a map's file is to blame, the task's result says so. */
int shuffle_check_read(struct shuffle *shuffle, struct err *err);
void shuffle_free(struct shuffle *shuffle);
