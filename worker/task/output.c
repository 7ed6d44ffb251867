#include "worker/task/output.h"

#include "worker/steps.h"

int task_output_open(struct task *task, struct record_types types, struct output_part *part,
                     struct err *err)
{
    *part = (struct output_part){
        .staging = task->context->spec->staging,
        .attempt = task->name.text,
        .number = task->id.task,
        .may_feed_step =
            step_may_be_followed(task->context->spec, task->context->launch->container->step),
        .key_type = types.key,
        .value_type = types.value,
    };
    return output_part_open(part, task->settings, err);
}

int task_output_close(struct task *task, struct output_part *part, int rc, struct err *err)
{
    if (output_part_close(part, rc == 0, err) < 0)
        return -1;
    task->counters.values[COUNTER_BYTES_WRITTEN] += (int64_t)part->bytes_written;
    return rc;
}
