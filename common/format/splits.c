#include "format/splits.h"

#include <inttypes.h>

#include "base/message.h"
#include "base/task_memory.h"
#include "format/format.h"

#define LEAST_TASK_BYTES MIB /* less than this is not worth another task */
#define BYTES_PER_REDUCER (256 * MIB)
#define MAPS_IN_ONE_MERGE 256
#define MOST_REDUCE_WAVES 8
#define SAMPLE_RANGE_BYTES (2 * KIB)
#define SAMPLE_BLOCK_STRIDES 8 /* reading a block costs far more than reading a short range */
#define HADOOP_MAPS 2
#define HADOOP_SLOP 1.1

struct planner {
    struct job_plan *plan;
    const Pb__JobSpec *spec;
    const struct settings *settings;
    struct arena *arena;
    const struct input_format *format;
    uint64_t total_bytes, slots;
};

uint64_t job_input_bytes(const Pb__JobSpec *spec)
{
    uint64_t total = 0;
    for (size_t i = 0; i < spec->n_inputs; i++)
        total += spec->inputs[i]->size;
    return total;
}

static int start_planner(struct planner *planner, struct err *err)
{
    planner->total_bytes = job_input_bytes(planner->spec);
    planner->format = input_format_find(planner->settings, err);
    return planner->format ? 0 : -1;
}

static enum cutting cutting_of(const struct planner *planner, const Pb__InputFile *file)
{
    if (planner->spec->cutting == PB__FILE_CUTTING__NEVER)
        return CUT_NOWHERE;
    if (planner->spec->cutting == PB__FILE_CUTTING__UNLESS_COMPRESSED)
        return codec_by_suffix(file->path) ? CUT_NOWHERE : CUT_ANYWHERE;
    return planner->format->cutting(file->path, planner->settings);
}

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

/* Whole waves of maps. Small ones sort in cache; they grow to keep reducers to one merge, but only
 * while they still spill once. */
static uint64_t even_split_size(const struct planner *planner)
{
    uint64_t buffer = task_sort_buffer_bytes(planner->settings), total = planner->total_bytes;
    uint64_t in_cache = planner->spec->folds ? 32 * MIB : 8 * MIB;
    uint64_t one_spill = max_u64(planner->spec->folds ? buffer / 2 : buffer / 4, in_cache);
    if (integer(planner, SETTING_SPLIT_AIM))
        in_cache = one_spill = integer(planner, SETTING_SPLIT_AIM);
    uint64_t ideal = clamp_u64(total / MAPS_IN_ONE_MERGE, in_cache, one_spill);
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

static uint64_t hadoop_split_size(const struct planner *planner)
{
    uint64_t maps = settings_has(planner->settings, SETTING_MAPS) ? integer(planner, SETTING_MAPS)
                                                                  : HADOOP_MAPS;
    uint64_t goal = planner->total_bytes / max_u64(maps, 1);
    uint64_t least = max_u64(integer(planner, SETTING_SPLIT_MIN), planner->format->least_split);
    return max_u64(max_u64(least, 1), min_u64(goal, integer(planner, SETTING_BLOCK_SIZE)));
}

static uint64_t combined_split_size(const struct planner *planner)
{
    uint64_t most = integer(planner, SETTING_SPLIT_MAX);
    return most ? most : UINT64_MAX;
}

/* Splits run on across file boundaries, so small files share a map. */
static void cut_evenly(struct planner *planner, uint64_t size)
{
    Pb__Split *split = NULL;
    uint64_t room = 0;
    for (size_t i = 0; i < planner->spec->n_inputs; i++) {
        Pb__InputFile *file = planner->spec->inputs[i];
        bool whole = cutting_of(planner, file) == CUT_NOWHERE;
        uint64_t start = 0;
        do { /* an empty file is opened too, as it may be a compressed one cut short */
            if (!split || (file->size && room == 0) || (whole && file->size > 2 * room)) {
                split = add_split(planner);
                room = size;
            }
            uint64_t length = whole ? file->size : min_u64(room, file->size - start);
            add_range(planner, split, file, start, length);
            room -= min_u64(room, length);
            start += length;
        } while (start < file->size);
    }
}

static void cut_each_file(struct planner *planner, uint64_t size)
{
    for (size_t i = 0; i < planner->spec->n_inputs; i++) {
        Pb__InputFile *file = planner->spec->inputs[i];
        uint64_t start = 0;
        if (cutting_of(planner, file) != CUT_NOWHERE)
            for (; (double)(file->size - start) / (double)size > HADOOP_SLOP; start += size)
                add_range(planner, add_split(planner), file, start, size);
        add_range(planner, add_split(planner), file, start, file->size - start);
    }
}

/* A split takes pieces of at most `size` until it has at least that much. */
static void combine_files(struct planner *planner, uint64_t size)
{
    Pb__Split *split = NULL;
    uint64_t taken = 0;
    for (size_t i = 0; i < planner->spec->n_inputs; i++) {
        Pb__InputFile *file = planner->spec->inputs[i];
        bool whole = cutting_of(planner, file) == CUT_NOWHERE;
        uint64_t left = file->size;
        do {
            if (!split || taken >= size) {
                split = add_split(planner);
                taken = 0;
            }
            uint64_t length = whole || left <= size ? left : min_u64(left / 2, size);
            add_range(planner, split, file, file->size - left, length);
            taken += length;
            left -= length;
        } while (left);
    }
}

static int refuse_map_count(enum setting_id remedy, struct err *err)
{
    return err_set(err, ERR_INVALID, "the input would be cut into more than %d maps; raise %s",
                   SPLITS_MAX, setting_name(remedy));
}

static int cut_by_size(struct planner *planner, struct err *err)
{
    bool hadoop = settings_follow_hadoop(planner->settings);
    bool combines = hadoop && planner->format->split_rule == SPLIT_COMBINING_FILES;
    uint64_t size = combines ? combined_split_size(planner)
                    : hadoop ? hadoop_split_size(planner)
                             : even_split_size(planner);
    uint64_t cuts = 0;
    for (size_t i = 0; i < planner->spec->n_inputs; i++)
        if (cutting_of(planner, planner->spec->inputs[i]) != CUT_NOWHERE)
            cuts += planner->spec->inputs[i]->size / size;
    if (cuts > SPLITS_MAX)
        return refuse_map_count(combines ? SETTING_SPLIT_MAX : SETTING_SPLIT_MIN, err);
    (combines ? combine_files : hadoop ? cut_each_file : cut_evenly)(planner, size);
    return 0;
}

static int cut_at_lines(struct planner *planner, Pb__InputFile *file, struct record_reader *reader,
                        struct err *err)
{
    struct input_record lines[256];
    uint64_t per_map = integer(planner, SETTING_LINES_PER_MAP), seen = 0, start = 0;
    for (ssize_t count; (count = reader->read(reader, lines, COUNT_OF(lines), err)) != 0;) {
        if (count < 0)
            return -1;
        for (ssize_t i = 0; i < count; i++, seen++) {
            if (seen && seen % per_map == 0) {
                add_range(planner, add_split(planner), file, start, lines[i].offset - start);
                start = lines[i].offset;
            }
        }
        if (planner->plan->n_splits >= SPLITS_MAX)
            return refuse_map_count(SETTING_LINES_PER_MAP, err);
    }
    if (seen)
        add_range(planner, add_split(planner), file, start, file->size - start);
    return 0;
}

static int cut_by_lines(struct planner *planner, struct err *err)
{
    for (size_t i = 0; i < planner->spec->n_inputs; i++) {
        Pb__FileRange whole = PB__FILE_RANGE__INIT;
        whole.file = planner->spec->inputs[i];
        whole.length = whole.file->size;
        struct record_reader *reader = planner->format->open(&whole, planner->settings, err);
        int rc = reader ? cut_at_lines(planner, whole.file, reader, err) : -1;
        if (reader && reader->close(reader, rc < 0 ? &(struct err){ 0 } : err) < 0)
            rc = -1;
        if (rc < 0)
            return err_wrap(err, "%s", whole.file->path);
    }
    return 0;
}

struct ranked_split {
    Pb__Split *split;
    uint64_t bytes;
    size_t position;
};

static int compare_ranks(const void *left, const void *right)
{
    const struct ranked_split *a = left, *b = right;
    if (a->bytes != b->bytes)
        return a->bytes > b->bytes ? -1 : 1;
    return (a->position > b->position) - (a->position < b->position);
}

/* With `renumber`, the splits themselves are put in that order. */
static void rank_splits(struct job_plan *plan, bool renumber, struct arena *arena)
{
    struct ranked_split *ranks = xcalloc(plan->n_splits, sizeof *ranks);
    for (size_t i = 0; i < plan->n_splits; i++) {
        ranks[i] = (struct ranked_split){ plan->splits[i], 0, i };
        for (size_t j = 0; j < plan->splits[i]->n_ranges; j++)
            ranks[i].bytes += plan->splits[i]->ranges[j]->length;
        ranks[i].bytes /=
            renumber ? 1 : LEAST_TASK_BYTES; /* a few bytes are no reason to go first */
    }
    qsort(ranks, plan->n_splits, sizeof *ranks, compare_ranks);
    plan->largest_first = arena_array(arena, uint32_t, plan->n_splits);
    for (size_t i = 0; i < plan->n_splits; i++) {
        plan->largest_first[i] = (uint32_t)(renumber ? i : ranks[i].position);
        plan->splits[plan->largest_first[i]] = ranks[i].split;
    }
    free(ranks);
}

static uint32_t reducer_count(const struct planner *planner)
{
    if (settings_has(planner->settings, SETTING_REDUCES))
        return (uint32_t)integer(planner, SETTING_REDUCES);
    if (settings_follow_hadoop(planner->settings))
        return 1;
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
        enum cutting cutting = cutting_of(planner, file);
        if (cutting != CUT_ANYWHERE && next < file->size) {
            uint64_t length =
                cutting == CUT_NOWHERE ? file->size : max_u64(SAMPLE_BLOCK_STRIDES * stride, MIB);
            for (uint64_t start = 0; start < file->size; start += length)
                add_range(planner, sample, file, start, min_u64(length, file->size - start));
            next += round_up(file->size - next, stride);
        }
        for (; next < file->size; next += stride)
            add_range(planner, sample, file, next, min_u64(SAMPLE_RANGE_BYTES, file->size - next));
        next -= file->size;
    }
    return sample;
}

bool sample_widen(Pb__Split *sample, const Pb__JobSpec *spec)
{
    uint64_t most = job_input_bytes(spec) / 8 / max_u64(sample->n_ranges, 1);
    bool widened = false;
    for (size_t i = 0; i < sample->n_ranges; i++) {
        Pb__FileRange *range = sample->ranges[i];
        uint64_t length =
            min_u64(min_u64(16 * range->length, most), range->file->size - range->start);
        widened |= length >= 2 * range->length && length;
        range->length = max_u64(range->length, length);
    }
    return widened;
}

int job_plan_make(struct job_plan *plan, const Pb__JobSpec *spec, const struct settings *settings,
                  uint32_t cluster_slots, struct arena *arena, struct err *err)
{
    *plan = (struct job_plan){ 0 };
    struct planner planner = { plan, spec, settings, arena, .slots = max_u64(cluster_slots, 1) };
    if (start_planner(&planner, err) < 0)
        return -1;
    bool by_lines = planner.format->split_rule == SPLIT_BY_LINES;
    if ((by_lines ? cut_by_lines : cut_by_size)(&planner, err) < 0)
        return -1;
    while (plan->n_splits < min_u64(spec->generating_maps, SPLITS_MAX))
        add_split(&planner);
    plan->reduces = reducer_count(&planner);
    /* With reducers the numbers show nowhere, and input order keeps a key's values in order. */
    rank_splits(plan, settings_follow_hadoop(settings) && plan->reduces == 0, arena);
    if (spec->total_order && plan->reduces > 1 && plan->n_splits && planner.total_bytes)
        plan->sample = choose_sample(&planner);
    return 0;
}

char *job_plan_unsplittable_note(const Pb__JobSpec *spec, const struct settings *settings,
                                 struct arena *arena)
{
    struct planner planner = { .spec = spec, .settings = settings };
    if (start_planner(&planner, &(struct err){ 0 }) < 0)
        return NULL;
    uint64_t maps = integer(&planner, SETTING_MAPS), large = integer(&planner, SETTING_BLOCK_SIZE);
    if (maps)
        large = min_u64(large, 2 * (planner.total_bytes / maps));
    large = max_u64(large, max_u64(integer(&planner, SETTING_SPLIT_MIN), LEAST_TASK_BYTES));
    const Pb__InputFile *largest = NULL;
    size_t count = 0;
    for (size_t i = 0; i < spec->n_inputs; i++) {
        const Pb__InputFile *file = spec->inputs[i];
        if (file->size > large && cutting_of(&planner, file) == CUT_NOWHERE) {
            count++;
            largest = largest && largest->size >= file->size ? largest : file;
        }
    }
    if (!largest)
        return NULL;
    const char *others =
        count > 1 ? arena_printf(arena, " (as with %zu more of the inputs)", count - 1) : "";
    return arena_printf(arena,
                        "%s (%" PRIu64 " MB) cannot be split, so one map reads all of it whatever "
                        "number of maps is asked for%s; %s",
                        largest->path, largest->size / MIB, others,
                        codec_by_suffix(largest->path)
                            ? "to use more cores, store it uncompressed or as several files"
                            : "the marks of its records can overlap");
}
