#include "worker/task/input.h"

#include "storage/storage.h"

void task_input_open(struct task_input *input, struct task *task)
{
    *input = (struct task_input){ .task = task };
    input->format = input_format_find(task->settings, &input->err);
    const Pb__Split *split = task->assignment->split;
    for (size_t i = 0; i < split->n_ranges; i++)
        input->total_bytes += split->ranges[i]->length;
}

static void blame_file(struct task_input *input)
{
    err_prefix(&input->err, "input %s", input->range->file->path);
}

static void close_range(struct task_input *input)
{
    struct err err;
    input->bytes_read += input->reader->bytes_read;
    input->files_of_no_text += input->reader->is_no_text && !input->range->start;
    if (input->reader->close(input->reader, &err) < 0 && !err_is_set(&input->err)) {
        input->err = err;
        blame_file(input);
    }
    input->reader = NULL;
}

static bool open_next_range(struct task_input *input)
{
    const Pb__Split *split = input->task->assignment->split;
    if (input->next_range == split->n_ranges)
        return false;
    storage_read_ahead(split->ranges + input->next_range, split->n_ranges - input->next_range);
    input->range = split->ranges[input->next_range++];
    input->range_bytes = 0;
    input->reader = input->format->open(input->range, input->task->settings, &input->err);
    if (!input->reader)
        blame_file(input);
    return input->reader != NULL;
}

size_t task_input_read(struct task_input *input)
{
    while (!err_is_set(&input->err) && (input->reader || open_next_range(input))) {
        bool enough = input->range_limit && input->range_bytes >= input->range_limit;
        ssize_t count =
            enough ? 0 : input->reader->read(input->reader, input->batch, INPUT_BATCH, &input->err);
        if (count > 0) {
            for (ssize_t i = 0; input->range_limit && i < count; i++)
                input->range_bytes += input->batch[i].key.size + input->batch[i].value.size + 1;
            input->records += (uint64_t)count;
            float done = (float)(input->bytes_read + input->reader->bytes_read);
            task_show_progress(input->task, done / (float)(input->total_bytes + 1));
            return (size_t)count;
        }
        if (count < 0)
            blame_file(input);
        close_range(input);
    }
    return 0;
}

int task_input_close(struct task_input *input, struct err *err)
{
    if (input->reader)
        close_range(input);
    storage_read_ahead(NULL, 0);
    return err_forward(err, &input->err);
}
