/* The mappers and reducers of Hadoop's library that a streaming job may name.
 * A new one is a struct here and a row in job.c. */
#pragma once

#include "base/arena.h"
#include "base/settings.h"
#include "base/sink.h"
#include "engine/stream.h"
#include "format/writable.h"

/* One thread's use of a class. */
struct class_call {
    const void *options; /* from `configure` */
    struct record_types in;
    bool key_is_noise; /* it is the offset of a line */
    struct record_sink *out;
    struct buf scratch[3]; /* the class's to use, and the caller's to free */
};

struct library_class {
    const char *name; /* without its package */
    /* Reads the class's settings into `arena`, or returns NULL. May be NULL itself. */
    const void *(*configure)(const struct settings *settings, struct arena *arena, struct err *err);
    /* The types that it emits. NULL if they are those that it reads. */
    struct record_types (*emits)(const struct class_call *call);
    /* A mapper has the first. A reducer has the second, which takes the current key's values. */
    void (*map)(struct class_call *call, struct slice key, struct slice value);
    int (*reduce)(struct class_call *call, struct groups *in, struct err *err);
};

extern const struct library_class identity_mapper, inverse_mapper, token_count_mapper,
    field_selection_mapper, identity_reducer, long_sum_reducer, field_selection_reducer,
    aggregate_reducer, aggregate_combiner;

/* Reads a signed 64-bit decimal number that is all of `text`, as Java's Long.parseLong does. */
bool class_parse_long(struct slice text, int64_t *number);
/* Fails with a message that `value`, under `key`, is not `what`. */
int class_refuse_value(struct slice key, struct slice value, const char *what, struct err *err);

__extension__ typedef __int128 long_sum;
/* Fails if it is past 64 bits, where Java's would wrap around. */
int class_check_sum(struct slice key, long_sum sum, struct err *err);

static inline void class_emit(struct class_call *call, struct slice key, struct slice value)
{
    call->out->put(call->out, key, value);
}
