#include "worker/task/replay.h"

#include "format/output_part.h"

bool replay_passes_over(struct task *task)
{
    const Pb__Replay *replay = task->context->spec->replay;
    /* Kinds run in the order sample, map, reduce. */
    if (!replay || task->id.kind == PB__TASK_KIND__SAMPLE ||
        (task->id.kind == PB__TASK_KIND__MAP && replay->attempt->kind == PB__TASK_KIND__REDUCE) ||
        (task->id.kind == replay->attempt->kind && task->id.task == replay->attempt->task))
        return false;
    struct output_part part = { .staging = task->context->spec->staging,
                                .attempt = task->name.text,
                                .number = task->id.task };
    struct err ignored; /* gathering the output then fails, and says why */
    if ((task->id.kind == PB__TASK_KIND__REDUCE || !task->assignment->reduces) &&
        output_part_open(&part, task->settings, &ignored) == 0)
        (void)output_part_close(&part, false, &ignored);
    return true;
}
