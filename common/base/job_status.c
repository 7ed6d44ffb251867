#include "base/job_status.h"

#include "base/message.h"

const char *enum_name(const ProtobufCEnumDescriptor *descriptor, int number)
{
    const ProtobufCEnumValue *value = protobuf_c_enum_descriptor_get_value(descriptor, number);
    return value ? value->name : "UNKNOWN";
}

const char *job_state_name(Pb__JobState state)
{
    return enum_name(&pb__job_state__descriptor, (int)state);
}

const char *node_state_name(Pb__NodeState state)
{
    return enum_name(&pb__node_state__descriptor, (int)state);
}

double share_within_one(double share)
{
    return share > 1 ? 1 : share > 0 ? share : 0;
}

double job_progress(const Pb__JobReport *report)
{
    double maps = report ? share_within_one(report->maps->progress) : 0;
    return report && report->reduces->tasks
               ? (maps + share_within_one(report->reduces->progress)) / 2
               : maps;
}

Pb__JobRecord *job_record_brief(const Pb__JobRecord *record, struct arena *arena)
{
    Pb__JobRecord *brief = arena_array(arena, Pb__JobRecord, 1);
    *brief = *record;
    brief->earlier_steps = NULL;
    brief->submission = arena_array(arena, Pb__Submission, 1);
    *brief->submission = *record->submission;
    brief->submission->n_files = 0;
    brief->submission->staging = "";
    if (record->report) {
        Pb__JobReport *report = brief->report = arena_array(arena, Pb__JobReport, 1);
        *report = *record->report;
        report->counters = NULL;
        report->n_failures = report->n_left_out = report->n_findings = 0;
    }
    return brief;
}
