/* Map tasks, and the sample that comes before them in a totally ordered job. */
#include "base/task_memory.h"
#include "engine/map_output.h"
#include "engine/sampler.h"
#include "format/splits.h"
#include "monitor/trace.h"
#include "worker/output_list.h"
#include "worker/task/output.h"
#include "worker/task/program.h"

#define LEAST_SAMPLES_OF_A_PARTITION 32
#define SAMPLE_BYTES (32 * MIB) /* in all, where files cannot be cut into short ranges */

/* An error of the input or the sink is the cause of whatever the program then made of it. */
static int run_map(struct program *program, struct task_input *input, struct record_sink *out,
                   struct err *err)
{
    trace_enter(PB__PHASE__MAPPING);
    int rc = err_is_set(&input->err) ? -1 : program->map(program, input, out, err);
    if (err_forward(err, &out->err) < 0)
        rc = -1;
    return task_input_close(input, err) < 0 ? -1 : rc;
}

static int map_into(struct task *task, struct program *program, struct record_sink *out,
                    struct err *err)
{
    struct task_input input;
    task_input_open(&input, task);
    int rc = run_map(program, &input, out, err);
    task->counters.values[COUNTER_MAP_INPUT_RECORDS] += (int64_t)input.records;
    task->counters.values[COUNTER_BYTES_READ] += (int64_t)input.bytes_read;
    task->counters.values[COUNTER_MAP_OUTPUT_RECORDS] += (int64_t)out->records;
    return rc;
}

static int map_to_output(struct task *task, struct program *program, struct err *err)
{
    struct output_part part;
    if (task_output_open(task, program->output, &part, err) < 0)
        return -1;
    return task_output_close(task, &part, map_into(task, program, part.sink, err), err);
}

static int map_to_reducers(struct task *task, struct program *program, struct err *err)
{
    const struct settings *settings = task->settings;
    struct collector_config config = {
        .spill.seed = map_output_seed(task->context->job, task->id.task),
        .spill.partitioning = { task->assignment->reduces, program->partition, program,
                                program->boundaries ? program->boundaries : task->boundaries,
                                task->context->spec->spread_keys },
        .spill.combiner = program->combiner,
        .spill.combine_min_spills = (size_t)settings_integer(settings, SETTING_COMBINE_MIN_SPILLS),
        .spill.merge_limits = task_merge_limits(task),
        .buffer_bytes = task_sort_buffer_bytes(settings),
        .spill_share = settings_fraction(settings, SETTING_SPILL_PERCENT),
        .record_limit = task_record_limit(settings),
    };
    if (map_output_codec_find(settings, &config.spill.codec, err) < 0)
        return -1;
    char *path = map_output_path(container_scratch_dir(task->context), task->id);
    config.spill.path = path;
    struct collector *collector = collector_open(&config, task->collector_memory);
    int rc = map_into(task, program, collector_sink(collector), err);
    trace_leave(PB__PHASE__MAPPING);
    if (rc == 0)
        rc = collector_finish(collector, &task->counters, &task->result->digest, err);
    if (rc == 0 && task->assignment->maps > OUTPUT_LIST_ABOVE_MAPS)
        task->result->has_list_offset =
            output_list_add(task->context->launch->job_dir, task->id, &task->result->list_offset);
    collector_close(collector);
    free(path);
    return rc;
}

int map_task_run(struct task *task, struct program *program, struct err *err)
{
    copy_memory_free(task->copy_memory); /* the ring buffer takes its place */
    return task->assignment->reduces ? map_to_reducers(task, program, err)
                                     : map_to_output(task, program, err);
}

static size_t sampled_size(const void *program, struct slice key)
{
    return ((const struct program *)program)->group_size(program, key);
}

int sample_task_run(struct task *task, struct program *program, struct err *err)
{
    struct sampler sampler;
    struct task_input input;
    sampler_init(&sampler, program->group_size ? sampled_size : NULL, program);
    Pb__Split *sample = task->assignment->split;
    uint32_t partitions = task->assignment->reduces;
    int rc;
    do {
        task_input_open(&input, task);
        input.range_limit = SAMPLE_BYTES / (sample->n_ranges + 1) + 1;
        rc = run_map(program, &input, &sampler.sink, err);
    } while (rc == 0 && input.records < (uint64_t)LEAST_SAMPLES_OF_A_PARTITION * partitions &&
             sample_widen(sample, task->context->spec));
    const struct slice *boundaries =
        sampler_boundaries(&sampler, partitions, task->context->spec->spread_keys, task->arena);
    for (uint32_t i = 0; i + 1 < partitions; i++)
        message_append(task->arena, task->result, boundaries, field_of_slice(boundaries[i]));
    task->counters.values[COUNTER_SAMPLED_KEYS] = (int64_t)sampler.sink.records;
    sampler_free(&sampler);
    return rc;
}
