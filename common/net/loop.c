#include "net/loop.h"

#include <event2/thread.h>
#include <openssl/crypto.h>

#include "base/thread.h"

struct callback {
    struct event_base *loop;
    loop_fn *work, *run;
    void *context;
    bool repeats;
};

static void enable_threads(void)
{
    if (evthread_use_pthreads() < 0)
        abort();
}

struct event_base *loop_new(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    (void)pthread_once(&once, enable_threads);
    struct event_base *loop = event_base_new();
    if (!loop)
        abort();
    return loop;
}

static struct callback *callback_new(struct callback callback)
{
    struct callback *copy = xmalloc(sizeof *copy);
    *copy = callback;
    return copy;
}

static void on_event(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    struct callback callback = *(struct callback *)context;
    if (!callback.repeats)
        free(context);
    callback.run(callback.context);
}

static void add_lasting(struct event_base *loop, int signal_number, const struct timeval *period,
                        loop_fn *run, void *context)
{
    struct callback *callback = callback_new((struct callback){ loop, NULL, run, context, true });
    struct event *event =
        event_new(loop, signal_number, EV_PERSIST | (period ? 0 : EV_SIGNAL), on_event, callback);
    if (!event || event_add(event, period) < 0)
        abort();
}

void loop_every(struct event_base *loop, uint64_t period_ms, loop_fn *run, void *context)
{
    struct timeval period = timeval_of_ms(period_ms);
    add_lasting(loop, -1, &period, run, context);
}

void loop_on_signal(struct event_base *loop, int signal_number, loop_fn *run, void *context)
{
    add_lasting(loop, signal_number, NULL, run, context);
}

static void schedule(struct callback *callback, uint64_t delay_ms)
{
    struct timeval delay = timeval_of_ms(delay_ms);
    if (event_base_once(callback->loop, -1, EV_TIMEOUT, on_event, callback, &delay) < 0)
        abort();
}

void loop_after(struct event_base *loop, uint64_t delay_ms, loop_fn *run, void *context)
{
    schedule(callback_new((struct callback){ loop, NULL, run, context, false }), delay_ms);
}

static void *work_then_schedule(void *context)
{
    struct callback *callback = context;
    callback->work(callback->context);
    /* Left to the thread's exit, this could be half done when the process ends, and look leaked. */
    OPENSSL_thread_stop();
    schedule(callback, 0);
    return NULL;
}

void loop_offload(struct event_base *loop, loop_fn *work, loop_fn *done, void *context)
{
    struct callback *callback = callback_new((struct callback){ loop, work, done, context, false });
    thread_start_detached(work_then_schedule, callback);
}

void loop_stop(void *loop)
{
    (void)event_base_loopbreak(loop);
}
