#include "monitor/explanation.h"

#include "base/counters.h"
#include "monitor/status_json.h"

struct phase_times phase_times_of(const Pb__JobRecord *record)
{
    const Pb__Counters *counters = record->report ? record->report->counters : NULL;
    int64_t map = counter_value(counters, COUNTER_MAP_MS),
            reduce = counter_value(counters, COUNTER_REDUCE_MS);
    int64_t spill = counter_value(counters, COUNTER_SPILL_MS),
            merge = counter_value(counters, COUNTER_MAP_MERGE_MS);
    int64_t copy = counter_value(counters, COUNTER_COPY_MS);
    return (struct phase_times){ { { "read and map", map - spill - merge },
                                   { "sort and spill", spill },
                                   { "merge spills", merge },
                                   { "wait for maps and copy", copy },
                                   { "merge, reduce and write", reduce - copy } },
                                 map + reduce };
}

json_t *explain_json(const Pb__JobRecord *record)
{
    struct phase_times times = phase_times_of(record);
    json_t *phases = json_object();
    for (size_t i = 0; i < COUNT_OF(times.phases); i++)
        (void)json_object_set_new(phases, times.phases[i].name, json_integer(times.phases[i].ms));
    return json_pack("{so so}", "task_ms", phases, "findings", findings_json(record->report));
}
