#include "monitor/trace.h"

#include <pthread.h>

#include "base/clock.h"
#include "base/message.h"

#define PHASES (PB__PHASE__REDUCING + 1)

struct span {
    Pb__Phase phase;
    uint64_t from, to;
    unsigned open;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    uint64_t started_at;
    struct span spans[TRACE_MOST_SPANS + PHASES], *latest[PHASES];
    size_t count;
    char status[8 * TRACE_STATUS_BYTES];
} trace;

void trace_begin(void)
{
    (void)pthread_mutex_lock(&lock);
    memset(&trace, 0, sizeof trace);
    trace.started_at = now_ms();
    (void)pthread_mutex_unlock(&lock);
}

void trace_enter(Pb__Phase phase)
{
    (void)pthread_mutex_lock(&lock);
    if (!trace.latest[phase] || (!trace.latest[phase]->open && trace.count < TRACE_MOST_SPANS)) {
        trace.latest[phase] = &trace.spans[trace.count++];
        *trace.latest[phase] = (struct span){ phase, .from = now_ms() - trace.started_at };
    }
    trace.latest[phase]->open++;
    (void)pthread_mutex_unlock(&lock);
}

void trace_leave(Pb__Phase phase)
{
    (void)pthread_mutex_lock(&lock);
    struct span *span = trace.latest[phase];
    if (span && span->open) {
        span->to = now_ms() - trace.started_at;
        span->open--;
    }
    (void)pthread_mutex_unlock(&lock);
}

void trace_set_status(const char *text)
{
    size_t size = strnlen(text, sizeof trace.status - 1);
    (void)pthread_mutex_lock(&lock);
    memcpy(trace.status, text, size);
    trace.status[size] = '\0';
    (void)pthread_mutex_unlock(&lock);
}

Pb__Trace *trace_read(struct arena *arena)
{
    Pb__Trace *message = message_new(arena, &pb__trace__descriptor);
    (void)pthread_mutex_lock(&lock);
    uint64_t now = now_ms() - trace.started_at;
    message->phases = arena_array(arena, uint64_t, TRACE_NUMBERS_PER_SPAN * trace.count);
    for (const struct span *span = trace.spans; span < trace.spans + trace.count; span++) {
        message->phases[message->n_phases++] = span->phase;
        message->phases[message->n_phases++] = span->from;
        message->phases[message->n_phases++] = span->open ? now : span->to;
    }
    message->has_status = trace.status[0] != '\0';
    message->status = field_of_slice(slice_of(arena_strdup(arena, trace.status)));
    (void)pthread_mutex_unlock(&lock);
    return message;
}
