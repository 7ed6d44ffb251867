#include "worker/task/local_outputs.h"

#include "base/process.h"
#include "worker/scratch.h"

const struct map_output_file *local_outputs_open(struct local_outputs *outputs,
                                                 const struct container_context *context,
                                                 struct attempt_id map, struct err *err)
{
    while (outputs->by_map.count <= map.task)
        vec_push(&outputs->by_map, (struct local_output){ 0 });
    struct local_output *output = &outputs->by_map.items[map.task];
    if (output->file.path && output->attempt != map.number)
        local_outputs_release(outputs, map.task, false);
    if (output->file.path)
        return &output->file;
    char *path = scratch_find_map_output(context->launch->scratch_dirs,
                                         context->launch->n_scratch_dirs, map);
    if (map_output_open(&output->file, path, err) < 0) {
        output->file.path = NULL;
        free(path);
        return NULL;
    }
    output->attempt = map.number;
    if (!outputs->open_count++)
        outputs->most_open = process_file_limit() / 4; /* a merge may take half */
    return &output->file;
}

void local_outputs_release(struct local_outputs *outputs, uint32_t map, bool keep)
{
    if (keep && outputs->open_count <= outputs->most_open)
        return;
    struct map_output_file *file = &outputs->by_map.items[map].file;
    map_output_file_close(file);
    free((char *)file->path);
    file->path = NULL;
    outputs->open_count--;
}
