/* The records of a map's split, range after range. */
#pragma once

#include "format/format.h"
#include "worker/task/task.h"

#define INPUT_BATCH 256

struct task_input {
    struct task *task;
    const struct input_format *format;
    const Pb__FileRange *range; /* the one being read; NULL before the first */
    size_t next_range;
    struct record_reader *reader;
    uint64_t range_limit; /* if not 0, a range ends early after about this many bytes of records */
    uint64_t range_bytes;
    uint64_t records, bytes_read, total_bytes;
    uint32_t files_of_no_text;
    struct input_record batch[INPUT_BATCH];
    struct err err;
};

void task_input_open(struct task_input *input, struct task *task);
/* Fills `batch` from one range, and returns how many records it has: 0 at the end, or after an
 * error, which stays in `err`. */
size_t task_input_read(struct task_input *input);
/* Returns the input's error, if any. */
int task_input_close(struct task_input *input, struct err *err);
