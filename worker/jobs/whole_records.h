/* For a job whose keys are its whole records. */
#pragma once

#include <weft/job.h>

static inline void emit_record_as_key(struct weft_task *task, const struct weft_record *record)
{
    weft_emit(task, record->value, WEFT_EMPTY);
}

/* With these two as fold and reduce, each key is written once. */

static inline void drop_repeat(void *into, const void *from)
{
    (void)into;
    (void)from;
}

static inline void write_key_once(struct weft_task *task, struct weft_bytes key)
{
    weft_emit(task, key, WEFT_EMPTY);
}
