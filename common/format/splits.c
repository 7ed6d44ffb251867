#include "format/splits.h"

#include <inttypes.h>

#include "base/message.h"
#include "base/task_memory.h"

#define LEAST_TASK_BYTES MIB /* less than this is not worth another task */
#define BYTES_PER_REDUCER (256 * MIB)
#define MOST_REDUCE_WAVES 8
#define SAMPLE_RANGE_BYTES (2 * KIB)

struct planner {
    struct job_plan *plan;
    const Pb__JobSpec *spec;
    const struct settings *settings;
    struct arena *arena;
    uint64_t total_bytes, slots;
};

static Pb__Split *add_split(struct planner *planner)
{
    Pb__Split *split = message_new(planner->arena, &pb__split__descriptor);
    message_append(planner->arena, planner->plan, splits, split);
    return split;
}

static void add_range(struct planner *planner, Pb__Split *split, Pb__InputFile *file,
                      uint64_t start, uint64_t length)
{
    Pb__FileRange *range = message_new(planner->arena, &pb__file_range__descriptor);
    range->file = file;
    range->start = start;
    range->length = length;
    message_append(planner->arena, split, ranges, range);
}

static uint64_t integer(const struct planner *planner, enum setting_id id)
{
    return (uint64_t)settings_integer(planner->settings, id);
}

static uint64_t round_up(uint64_t value, uint64_t multiple)
{
    return divide_up(value, multiple) * multiple;
}

/* Whole waves of maps, each small enough to spill once. */
static uint64_t split_size(const struct planner *planner)
{
    uint64_t buffer = task_sort_buffer_bytes(planner->settings), total = planner->total_bytes;
    uint64_t ideal = max_u64(planner->spec->folds ? buffer / 2 : buffer / 8, 16 * MIB);
    uint64_t maps = integer(planner, SETTING_MAPS), size;
    if (maps) {
        size = divide_up(total, maps);
    } else {
        maps = round_up(max_u64(divide_up(total, ideal), 1), planner->slots);
        size = max_u64(divide_up(total, maps), max_u64(LEAST_TASK_BYTES, total / SPLITS_MAX * 2));
    }
    if (integer(planner, SETTING_SPLIT_MAX))
        size = min_u64(size, integer(planner, SETTING_SPLIT_MAX));
    return max_u64(size, max_u64(integer(planner, SETTING_SPLIT_MIN), 1));
}

/* Splits run on across file boundaries, so small files share a map. */
static void cut_evenly(struct planner *planner, uint64_t size)
{
    Pb__Split *split = NULL;
    uint64_t room = 0;
    for (size_t i = 0; i < planner->spec->n_inputs; i++) {
        Pb__InputFile *file = planner->spec->inputs[i];
        for (uint64_t start = 0, length; start < file->size; start += length) {
            if (room == 0) {
                split = add_split(planner);
                room = size;
            }
            length = min_u64(room, file->size - start);
            add_range(planner, split, file, start, length);
            room -= length;
        }
    }
}

static uint32_t reducer_count(const struct planner *planner)
{
    if (settings_has(planner->settings, SETTING_REDUCES))
        return (uint32_t)integer(planner, SETTING_REDUCES);
    uint64_t total = planner->total_bytes, slots = planner->slots;
    uint64_t waves = clamp_u64(divide_up(total, BYTES_PER_REDUCER * slots), 1, MOST_REDUCE_WAVES);
    return (uint32_t)clamp_u64(waves * slots, 1, clamp_u64(total / LEAST_TASK_BYTES, 1, 100000));
}

/* Many short ranges rather than a few long ones, as neighbouring records tend to be alike. */
static Pb__Split *choose_sample(struct planner *planner)
{
    uint64_t ranges = clamp_u64(32 * (uint64_t)planner->plan->reduces, 256, 16384);
    uint64_t stride = max_u64(planner->total_bytes / ranges, SAMPLE_RANGE_BYTES), next = 0;
    Pb__Split *sample = message_new(planner->arena, &pb__split__descriptor);
    for (size_t i = 0; i < planner->spec->n_inputs; i++) {
        Pb__InputFile *file = planner->spec->inputs[i];
        for (; next < file->size; next += stride)
            add_range(planner, sample, file, next, min_u64(SAMPLE_RANGE_BYTES, file->size - next));
        next -= file->size;
    }
    return sample;
}

int job_plan_make(struct job_plan *plan, const Pb__JobSpec *spec, const struct settings *settings,
                  uint32_t cluster_slots, struct arena *arena, struct err *err)
{
    *plan = (struct job_plan){ 0 };
    struct planner planner = { plan, spec, settings, arena, 0, max_u64(cluster_slots, 1) };
    for (size_t i = 0; i < spec->n_inputs; i++)
        planner.total_bytes += spec->inputs[i]->size;

    uint64_t size = split_size(&planner);
    if (planner.total_bytes / size > SPLITS_MAX)
        return err_set(err, ERR_INVALID,
                       "splits of %" PRIu64 " bytes would make more than %d maps; raise %s", size,
                       SPLITS_MAX, setting_name(SETTING_SPLIT_MIN));
    cut_evenly(&planner, size);
    plan->reduces = reducer_count(&planner);
    if (spec->total_order && plan->reduces > 1 && plan->n_splits)
        plan->sample = choose_sample(&planner);
    return 0;
}
