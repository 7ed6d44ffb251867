#include "base/thread.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"

static pthread_t start(const pthread_attr_t *attributes, void *(*run)(void *context), void *context)
{
    sigset_t blocked, before;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGINT);
    sigaddset(&blocked, SIGTERM);
    sigaddset(&blocked, SIGHUP);
    sigaddset(&blocked, SIGCHLD);
    (void)pthread_sigmask(SIG_BLOCK, &blocked, &before);
    pthread_t thread;
    int rc = pthread_create(&thread, attributes, run, context);
    (void)pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (rc != 0) {
        (void)fprintf(stderr, "weft: cannot start a thread: %s\n", strerror(rc));
        abort();
    }
    return thread;
}

pthread_t thread_start(void *(*run)(void *context), void *context)
{
    return start(NULL, run, context);
}

/* Not pthread_detach(): gcc's LeakSanitizer misses that call, so once thread ids wrap it takes a
 * live thread for an ended one, and all that the thread holds for leaked. */
void thread_start_detached(void *(*run)(void *context), void *context)
{
    pthread_attr_t detached;
    (void)pthread_attr_init(&detached);
    (void)pthread_attr_setdetachstate(&detached, PTHREAD_CREATE_DETACHED);
    (void)start(&detached, run, context);
    (void)pthread_attr_destroy(&detached);
}

void thread_wait_ms(pthread_cond_t *condition, pthread_mutex_t *lock, uint64_t ms)
{
    struct timespec deadline = timespec_of_ms(now_ms() + ms + 1);
    (void)pthread_cond_clockwait(condition, lock, CLOCK_MONOTONIC, &deadline);
}
