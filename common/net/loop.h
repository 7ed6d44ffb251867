/* The event loop of a daemon. All of its state is touched on the loop's thread alone. */
#pragma once

#include <event2/event.h>

#include "base/mem.h"

typedef void loop_fn(void *context);

struct event_base *loop_new(void) NEVER_NULL;

/* These last as long as the process. */
void loop_every(struct event_base *loop, uint64_t period_ms, loop_fn *run, void *context);
void loop_on_signal(struct event_base *loop, int signal_number, loop_fn *run, void *context);

/* A loop_fn that ends the loop which it is given. */
void loop_stop(void *loop);

void loop_after(struct event_base *loop, uint64_t delay_ms, loop_fn *run, void *context);
/* Runs `work`, which may block, on a thread of its own, and then `done` on the loop. */
void loop_offload(struct event_base *loop, loop_fn *work, loop_fn *done, void *context);

static inline struct timeval timeval_of_ms(uint64_t ms)
{
    return (struct timeval){ (time_t)(ms / 1000), (suseconds_t)(ms % 1000 * 1000) };
}
