#include "worker/task/task.h"

#include <sys/resource.h>

#include "base/clock.h"
#include "base/process.h"
#include "base/task_memory.h"
#include "storage/storage.h"
#include "streaming/job.h"
#include "worker/task/program.h"

uint64_t task_buffer_bytes(const struct task *task)
{
    return task_memory_mb(task->settings, task->id.kind) * MIB / 2;
}

struct merge_limits task_merge_limits(const struct task *task)
{
    /* Each segment of a merge holds a file open. */
    uint64_t factor = (uint64_t)settings_integer(task->settings, SETTING_SORT_FACTOR);
    return (struct merge_limits){ clamp_u64(process_file_limit() / 2, 2, factor),
                                  task_buffer_bytes(task) / 4 };
}

/* Of this process and the children it has waited for. */
static int64_t cpu_used_us(void)
{
    int64_t total = 0;
    for (int who = RUSAGE_CHILDREN; who <= RUSAGE_SELF; who++) {
        struct rusage usage = { 0 };
        (void)getrusage(who, &usage);
        total += (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1000000 +
                 usage.ru_utime.tv_usec + usage.ru_stime.tv_usec;
    }
    return total;
}

static int run_program(struct task *task, struct err *err)
{
    const char *staging = task->context->spec->staging;
    if (storage_of(staging)->check_staging(staging, err) < 0)
        return -1;
    bool streams = strcmp(task->context->spec->program, STREAMING_PROGRAM) == 0;
    struct program *program = (streams ? streaming_program_open : native_program_open)(task, err);
    if (!program)
        return -1;
    int rc = task->id.kind == PB__TASK_KIND__MAP      ? map_task_run(task, program, err)
             : task->id.kind == PB__TASK_KIND__SAMPLE ? sample_task_run(task, program, err)
                                                      : reduce_task_run(task, program, err);
    program->close(program);
    return rc;
}

void task_run(struct task *task)
{
    Pb__TaskResult *result = task->result;
    uint64_t started_at = now_ms();
    int64_t cpu_before = cpu_used_us();
    struct err err;
    if (run_program(task, &err) < 0) {
        result->error_kind = err.kind;
        result->error = arena_strdup(task->arena, err.text);
    }
    task->counters.values[COUNTER_CPU_MS] = (cpu_used_us() - cpu_before + 500) / 1000;
    bool is_reducer = task->id.kind == PB__TASK_KIND__REDUCE;
    task->counters.values[is_reducer ? COUNTER_REDUCE_MS : COUNTER_MAP_MS] =
        (int64_t)(now_ms() - started_at);
    result->counters = counters_to_message(&task->counters, task->arena);
    result->counters->has_heavy_key = result->counters->has_heavy_key_records = is_reducer;
    result->counters->heavy_key = field_of_slice(task->heavy_key);
    result->counters->heavy_key_records = task->heavy_key_records;
}
