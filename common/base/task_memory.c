#include "base/task_memory.h"

#include <inttypes.h>

#define DEFAULT_MEMORY_MB 1024
#define LEAST_MEMORY_MB 16
#define MOST_MEMORY_MB 16777216

/* The last -Xmx of Java options, or 0. */
static uint64_t heap_mb(const char *options)
{
    int64_t bytes = 0;
    for (const char *at = options; at && (at = strstr(at, "-Xmx"));) {
        at += strlen("-Xmx");
        char *size = xasprintf("%.*s", (int)strcspn(at, " \t"), at);
        if (!settings_parse_bytes(size, &bytes))
            bytes = 0;
        free(size);
    }
    return (uint64_t)bytes / MIB;
}

static enum setting_id memory_setting(Pb__TaskKind kind)
{
    return kind == PB__TASK_KIND__REDUCE ? SETTING_REDUCE_MEMORY : SETTING_MAP_MEMORY;
}

uint32_t task_memory_mb(const struct settings *settings, Pb__TaskKind kind)
{
    if (settings_has(settings, memory_setting(kind)))
        return (uint32_t)settings_integer(settings, memory_setting(kind));
    bool is_reduce = kind == PB__TASK_KIND__REDUCE;
    enum setting_id own_options = is_reduce ? SETTING_REDUCE_JAVA_OPTS : SETTING_MAP_JAVA_OPTS;
    uint64_t mb = heap_mb(settings_text(settings, own_options));
    mb = mb ? mb : heap_mb(settings_text(settings, SETTING_JAVA_OPTS));
    mb = mb ? mb : DEFAULT_MEMORY_MB;
    if (!is_reduce)
        mb = max_u64(mb, 4 * (uint64_t)settings_integer(settings, SETTING_SORT_MB));
    return (uint32_t)clamp_u64(mb, LEAST_MEMORY_MB, MOST_MEMORY_MB);
}

uint32_t task_cores(const struct settings *settings, Pb__TaskKind kind)
{
    return (uint32_t)settings_integer(settings, kind == PB__TASK_KIND__REDUCE ? SETTING_REDUCE_CORES
                                                                              : SETTING_MAP_CORES);
}

void task_memory_lower_defaults(struct settings *settings, uint32_t most_mb)
{
    char *value = xasprintf("%" PRIu64, max_u64(most_mb, LEAST_MEMORY_MB));
    const Pb__TaskKind kinds[] = { PB__TASK_KIND__MAP, PB__TASK_KIND__REDUCE };
    struct err cannot_fail;
    for (size_t i = 0; most_mb < DEFAULT_MEMORY_MB && i < COUNT_OF(kinds); i++) {
        bool needs_buffer = kinds[i] == PB__TASK_KIND__MAP &&
                            2 * settings_integer(settings, SETTING_SORT_MB) > (int64_t)most_mb;
        if (!settings_has(settings, memory_setting(kinds[i])) && !needs_buffer &&
            task_memory_mb(settings, kinds[i]) > most_mb)
            (void)settings_set(settings, task_memory_setting(kinds[i]), value, &cannot_fail);
    }
    free(value);
}

const char *task_memory_setting(Pb__TaskKind kind)
{
    return setting_name(memory_setting(kind));
}

uint64_t task_sort_buffer_bytes(const struct settings *settings)
{
    if (settings_has(settings, SETTING_SORT_MB))
        return (uint64_t)settings_integer(settings, SETTING_SORT_MB) * MIB;
    return min_u64(task_memory_mb(settings, PB__TASK_KIND__MAP) / 4, 2047) * MIB;
}

uint64_t task_record_limit(const struct settings *settings)
{
    uint64_t mb = min_u64(task_memory_mb(settings, PB__TASK_KIND__MAP),
                          task_memory_mb(settings, PB__TASK_KIND__REDUCE));
    return min_u64(mb * MIB / 8, GIB);
}

int task_refuse_record(uint64_t limit, struct err *err)
{
    return err_set(err, ERR_INVALID,
                   "a record is longer than %" PRIu64 " MB, the limit of an eighth of a task's "
                   "memory (1024 MB at most); check the line ends, or raise %s and %s",
                   limit / MIB, setting_name(SETTING_MAP_MEMORY),
                   setting_name(SETTING_REDUCE_MEMORY));
}

int task_memory_check(const struct settings *settings, struct err *err)
{
    uint64_t sort_mb = task_sort_buffer_bytes(settings) / MIB;
    uint32_t memory_mb = task_memory_mb(settings, PB__TASK_KIND__MAP);
    /* The ring and its sort arrays can each be touched in full, at different times. */
    if (2 * sort_mb <= memory_mb)
        return 0;
    return err_set(err, ERR_INVALID,
                   "%s is %" PRIu64 ", more than half of %s (%u); lower the first or raise the "
                   "second",
                   setting_name(SETTING_SORT_MB), sort_mb, setting_name(SETTING_MAP_MEMORY),
                   memory_mb);
}
