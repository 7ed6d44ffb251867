/* Looks for the six common tuning problems in a job whose tasks are done. Thresholds are in bytes
 * and counts where they can be, so that a busy machine does not make a healthy job look ill. */
#include "worker/appmaster/findings.h"

#include <inttypes.h>

#include "base/task_memory.h"
#include "base/text.h"

#define SKEW_RATIO 2
#define SKEW_LEAST_RECORDS 100000
#define HEAVY_KEY_SHARE 0.25 /* of its reducer's records */
#define BYTES_WORTH_A_TASK (64 * MIB)
#define TINY_TASK_BYTES (64 * KIB)
#define MANY_TASKS 200
#define LONG_MAP_RATIO 4
#define LONG_MAP_LEAST_MS 2000

struct examiner {
    const struct evidence *evidence;
    Pb__JobReport *report;
    struct arena *arena;
    const int64_t *totals;
};

static void add_finding(struct examiner *examiner, const char *problem, int64_t cost_ms,
                        char *evidence, char *advice)
{
    Pb__Finding *finding = message_new(examiner->arena, &pb__finding__descriptor);
    finding->problem = (char *)problem;
    finding->evidence = evidence;
    finding->advice = advice;
    finding->cost_ms = cost_ms > 0 ? (uint64_t)cost_ms : 0;
    message_append(examiner->arena, examiner->report, findings, finding);
}

static int64_t slots_of(const struct examiner *examiner)
{
    return (int64_t)max_u64(examiner->evidence->slots, 1);
}

static char *name_heavy_key(struct examiner *examiner, const struct task_figures *reducer)
{
    if ((double)reducer->heavy_key_records < HEAVY_KEY_SHARE * (double)reducer->records)
        return "";
    struct buf key = { 0 };
    text_append_printable(&key, reducer->heavy_key);
    char *text = arena_printf(examiner->arena, "; the key '%s' has at least %.0f%% of all records",
                              buf_text(&key),
                              100.0 * (double)reducer->heavy_key_records /
                                  (double)examiner->totals[COUNTER_REDUCE_INPUT_RECORDS]);
    buf_free(&key);
    return text;
}

static void find_skew(struct examiner *examiner)
{
    const struct evidence *evidence = examiner->evidence;
    const struct task_figures *worst = &evidence->fullest_reducer;
    int64_t others = (int64_t)evidence->plan->reduces - 1;
    int64_t total = examiner->totals[COUNTER_REDUCE_INPUT_RECORDS];
    if (others < 1 || worst->records < SKEW_LEAST_RECORDS ||
        worst->records <= SKEW_RATIO * (total - worst->records) / others)
        return;
    const char *key = name_heavy_key(examiner, worst);
    add_finding(examiner, "skew", worst->ms - examiner->totals[COUNTER_REDUCE_MS] / (others + 1),
                arena_printf(examiner->arena, "reducer %u of %u got %.0f%% of the records%s",
                             worst->task, evidence->plan->reduces,
                             100.0 * (double)worst->records / (double)total, key),
                *key ? "add a combiner, or divide that key by adding a field to it"
                     : "use a partitioner that looks at more of the key, or total order");
}

static void find_reducer_count(struct examiner *examiner)
{
    int64_t reduces = examiner->evidence->plan->reduces, slots = slots_of(examiner);
    int64_t bytes = examiner->totals[COUNTER_REDUCE_SHUFFLE_BYTES],
            ms = examiner->totals[COUNTER_REDUCE_MS];
    bool too_few = reduces && 2 * reduces <= slots && bytes / reduces > (int64_t)BYTES_WORTH_A_TASK;
    bool too_many =
        reduces > MANY_TASKS && reduces > 2 * slots && bytes / reduces < (int64_t)TINY_TASK_BYTES;
    if (!too_few && !too_many)
        return;
    add_finding(
        examiner, "task count", too_few ? ms / reduces - ms / slots : ms / slots,
        arena_printf(examiner->arena,
                     "%" PRId64 " reducer%s read %.2f MB each, on %" PRId64 " slots", reduces,
                     reduces == 1 ? "" : "s", (double)bytes / (double)reduces / MIB, slots),
        arena_printf(examiner->arena, "set %s=%" PRId64, setting_name(SETTING_REDUCES), slots));
}

static bool has_many_small_files(const struct examiner *examiner)
{
    size_t files = examiner->evidence->spec->n_inputs, maps = examiner->evidence->plan->n_splits;
    return 2 * files > maps;
}

static void find_map_count(struct examiner *examiner, bool has_unsplittable)
{
    const struct evidence *evidence = examiner->evidence;
    int64_t maps = (int64_t)evidence->plan->n_splits, slots = slots_of(examiner);
    int64_t bytes = examiner->totals[COUNTER_BYTES_READ], ms = examiner->totals[COUNTER_MAP_MS];
    if (!maps || !evidence->spec->n_inputs)
        return;
    char *sizes =
        arena_printf(examiner->arena, "%" PRId64 " map%s read %.1f KB each, on %" PRId64 " slots",
                     maps, maps == 1 ? "" : "s", (double)bytes / (double)maps / KIB, slots);
    if (2 * maps <= slots && bytes / maps > (int64_t)BYTES_WORTH_A_TASK && !has_unsplittable)
        add_finding(examiner, "task count", ms / maps - ms / slots, sizes,
                    arena_printf(examiner->arena, "lower %s, or set %s=%" PRId64,
                                 setting_name(SETTING_SPLIT_MIN), setting_name(SETTING_MAPS),
                                 slots));
    if (maps <= MANY_TASKS || maps <= 2 * slots || bytes / maps >= (int64_t)TINY_TASK_BYTES)
        return;
    if (has_many_small_files(examiner))
        add_finding(examiner, "small files", ms / slots, sizes,
                    "unless the mapper needs a process for each file, add -inputformat "
                    "CombineTextInputFormat -D stream.map.input.ignoreKey=true -D "
                    "mapreduce.input.fileinputformat.split.maxsize=32m");
    else
        add_finding(examiner, "task count", ms / slots, sizes,
                    arena_printf(examiner->arena, "set %s=8m", setting_name(SETTING_SPLIT_MIN)));
}

static void find_long_map(struct examiner *examiner)
{
    const struct evidence *evidence = examiner->evidence;
    const struct task_figures *worst = &evidence->slowest_map;
    int64_t others = (int64_t)evidence->plan->n_splits - 1;
    int64_t rest_ms = examiner->totals[COUNTER_MAP_MS] - worst->ms, slots = slots_of(examiner);
    if (others < 1 || slots < 2 || worst->ms < LONG_MAP_LEAST_MS ||
        worst->ms < LONG_MAP_RATIO * rest_ms / others || worst->ms < 2 * rest_ms / (slots - 1))
        return;
    add_finding(
        examiner, "long map", worst->ms - (rest_ms + worst->ms) / slots,
        arena_printf(
            examiner->arena,
            "%s waited for map %u, which took %.1f s against %.1f s for the others on average",
            evidence->plan->reduces ? "the reducers" : "the job", worst->task,
            (double)worst->ms / 1000, (double)rest_ms / (double)others / 1000),
        arena_printf(examiner->arena,
                     "cut its input finer with a lower %s, or see what makes it slow",
                     setting_name(settings_follow_hadoop(evidence->settings) ? SETTING_BLOCK_SIZE
                                                                             : SETTING_SPLIT_MAX)));
}

/* Such a file is a problem only if it was more than a slot's share of the input. */
static bool find_unsplittable(struct examiner *examiner)
{
    const struct evidence *evidence = examiner->evidence;
    char *note = job_plan_unsplittable_note(evidence->spec, evidence->settings, examiner->arena);
    int64_t slots = slots_of(examiner);
    if (!note || (double)evidence->slowest_map.bytes * (double)slots <=
                     1.5 * (double)examiner->totals[COUNTER_BYTES_READ])
        return false;
    add_finding(examiner, "unsplittable file",
                evidence->slowest_map.ms - examiner->totals[COUNTER_MAP_MS] / slots, note,
                "store it as several files, uncompressed, or as bzip2");
    return true;
}

static void find_many_spills(struct examiner *examiner)
{
    const int64_t *totals = examiner->totals;
    const struct settings *settings = examiner->evidence->settings;
    int64_t maps = (int64_t)examiner->evidence->plan->n_splits, slots = slots_of(examiner);
    if (maps && totals[COUNTER_SPILLS] >= 4 * maps)
        add_finding(examiner, "many spills",
                    totals[COUNTER_MAP_MERGE_MS] / (int64_t)min_u64(slots, maps),
                    arena_printf(examiner->arena,
                                 "each map filled its %" PRIu64
                                 " MB buffer %.0f times, and merging the spills took %" PRId64
                                 " passes in all",
                                 task_sort_buffer_bytes(settings) / MIB,
                                 (double)totals[COUNTER_SPILLS] / (double)maps,
                                 totals[COUNTER_MAP_MERGE_PASSES]),
                    arena_printf(examiner->arena, "raise %s",
                                 setting_name(settings_has(settings, SETTING_SORT_MB)
                                                  ? SETTING_SORT_MB
                                                  : SETTING_MAP_MEMORY)));
    if (totals[COUNTER_DISK_TO_DISK_MERGES] > (int64_t)examiner->evidence->plan->reduces)
        add_finding(
            examiner, "many spills", totals[COUNTER_COPY_MS] / slots,
            arena_printf(examiner->arena,
                         "reducers merged their input on disk %" PRId64 " times before reading it",
                         totals[COUNTER_DISK_TO_DISK_MERGES]),
            arena_printf(examiner->arena, "raise %s or %s", setting_name(SETTING_SORT_FACTOR),
                         setting_name(SETTING_REDUCE_MEMORY)));
}

void findings_add(Pb__JobReport *report, const struct evidence *evidence, struct arena *arena)
{
    struct examiner examiner = { evidence, report, arena, report->counters->values };
    bool has_unsplittable = find_unsplittable(&examiner);
    if (!has_unsplittable)
        find_long_map(&examiner);
    find_skew(&examiner);
    find_map_count(&examiner, has_unsplittable);
    find_reducer_count(&examiner);
    find_many_spills(&examiner);
}
