/* The keys that are so common on one side of a join that one reducer should not get them all. */
#pragma once

#include <weft/job.h>

/* For configure. At submission, has `sample` read an input and call join_skew_note() for each key
 * until that returns false; tasks get the result as a setting. */
void join_skew_find(struct weft_task *task, uint32_t input, weft_take_fn *sample);
bool join_skew_note(struct weft_task *task, struct weft_bytes key);
/* Such a key is sure to occur in that input. */
bool join_skew_has(struct weft_bytes key);
