/* Reduce tasks: copy, merge, group, reduce. */
#include "base/clock.h"
#include "monitor/trace.h"
#include "worker/task/output.h"
#include "worker/task/program.h"
#include "worker/task/shuffle.h"

static int reduce_into(struct task *task, struct program *program, struct shuffle *shuffle,
                       struct record_sink *out, struct err *err)
{
    trace_enter(PB__PHASE__REDUCING);
    struct groups groups = { .stream = shuffle_read(shuffle) };
    int rc = program->reduce(program, &groups, out, err);
    if (err_forward(err, &out->err) < 0)
        rc = -1;
    if (shuffle_check_read(shuffle, err) < 0)
        rc = -1;
    task->counters.values[COUNTER_REDUCE_INPUT_GROUPS] += (int64_t)groups.keys;
    task->counters.values[COUNTER_REDUCE_INPUT_RECORDS] += (int64_t)groups.values;
    task->counters.values[COUNTER_REDUCE_OUTPUT_RECORDS] += (int64_t)out->records;
    groups_weigh_key(&groups);
    struct slice heavy = buf_slice(&groups.heaviest_key);
    task->heavy_key = (struct slice){ arena_copy(task->arena, heavy), heavy.size };
    task->heavy_key_records = groups.heaviest_values;
    groups_free(&groups);
    return rc;
}

int reduce_task_run(struct task *task, struct program *program, struct err *err)
{
    collector_memory_free(task->collector_memory); /* the copy buffer takes its place */
    struct shuffle *shuffle = shuffle_new(task);
    struct output_part part;
    uint64_t started_at = now_ms();
    trace_enter(PB__PHASE__COPYING);
    int rc = shuffle_gather(shuffle, err);
    trace_leave(PB__PHASE__COPYING);
    task->counters.values[COUNTER_COPY_MS] = (int64_t)(now_ms() - started_at);
    if (rc == 0)
        rc = task_output_open(task, program->output, &part, err);
    if (rc == 0)
        rc = task_output_close(task, &part, reduce_into(task, program, shuffle, part.sink, err),
                               err);
    shuffle_free(shuffle);
    return rc;
}
