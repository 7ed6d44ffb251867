#include "storage/s3/parallel.h"

#include <stdatomic.h>

#include "base/mem.h"
#include "base/thread.h"

#define MOST_THREADS 16

struct batch {
    size_t count;
    parallel_fn *work;
    void *context;
    struct err *err;
    atomic_size_t next;
    atomic_bool failed;
};

static void *work_through(void *context)
{
    struct batch *batch = context;
    struct err err;
    for (size_t index; !batch->failed && (index = batch->next++) < batch->count;)
        if (batch->work(batch->context, index, &err) < 0 && !atomic_exchange(&batch->failed, true))
            *batch->err = err;
    return NULL;
}

int parallel_each(size_t count, parallel_fn *work, void *context, struct err *err)
{
    struct batch batch = { .count = count, .work = work, .context = context, .err = err };
    pthread_t others[MOST_THREADS - 1];
    size_t started = 0;
    for (; started + 1 < min_u64(count, MOST_THREADS); started++)
        others[started] = thread_start(work_through, &batch);
    (void)work_through(&batch);
    while (started)
        (void)pthread_join(others[--started], NULL);
    return batch.failed ? -1 : 0;
}
