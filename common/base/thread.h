/* Threads. Failing to start one aborts, as running out of memory does. */
#pragma once

#include <pthread.h>
#include <stdint.h>

/* The thread takes no signals sent to the process. Join it. */
pthread_t thread_start(void *(*run)(void *context), void *context);
/* The same, for a thread that nobody joins. */
void thread_start_detached(void *(*run)(void *context), void *context);
/* Waits on a condition for at most `ms` of the monotonic clock. */
void thread_wait_ms(pthread_cond_t *condition, pthread_mutex_t *lock, uint64_t ms);
