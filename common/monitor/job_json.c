#include "monitor/job_json.h"

#include "base/ids.h"
#include "base/job_status.h"
#include "base/message.h"
#include "monitor/json_values.h"
#include "monitor/trace.h"

static const char *const columns[] = {
    "id",
    "kind",
    "task",
    "step",
    "round",
    "app_master",
    "worker",
    "state",
    "start_ms",
    "end_ms",
    "progress",
    "phases",
    "input",
    "status",
    "cause",
    "bytes",
    "records",
    "heavy_key",
    "heavy_key_records",
};

const char *task_kind_name(Pb__TaskKind kind)
{
    return kind == PB__TASK_KIND__MAP ? "map" : kind == PB__TASK_KIND__REDUCE ? "reduce" : "sample";
}

const char *attempt_state_name(Pb__Attempt__State state)
{
    return enum_name(&pb__attempt__state__descriptor, (int)state);
}

static json_t *phases_json(const Pb__Trace *trace)
{
    static const char *const names[] = {
        [PB__PHASE__MAPPING] = "map",     [PB__PHASE__SPILLING] = "spill",
        [PB__PHASE__COPYING] = "copy",    [PB__PHASE__MERGING] = "merge",
        [PB__PHASE__REDUCING] = "reduce",
    };
    json_t *phases = json_array();
    for (size_t i = 0; trace && i + TRACE_NUMBERS_PER_SPAN <= trace->n_phases;
         i += TRACE_NUMBERS_PER_SPAN) {
        const uint64_t *span = trace->phases + i;
        if (span[0] < COUNT_OF(names))
            (void)json_array_append_new(
                phases,
                json_pack("[s I I]", names[span[0]], (json_int_t)span[1], (json_int_t)span[2]));
    }
    return phases;
}

static json_t *field_json(bool is_set, ProtobufCBinaryData field)
{
    return is_set ? bytes_json(slice_of_field(field)) : json_null();
}

/* In the order of `columns`. */
static json_t *attempt_row(const char *job, const Pb__Attempt *attempt)
{
    const Pb__AttemptId *id = attempt->id;
    const Pb__Trace *trace = attempt->trace;
    const Pb__StepPosition *step = attempt->step;
    json_t *cells[] = {
        json_string(attempt_name(job, attempt_id_of(id)).text),
        json_string(task_kind_name(id->kind)),
        json_integer(id->task),
        json_integer(step ? step->index + 1 : 1),
        json_integer(step ? step->round + 1 : 1),
        json_integer(id->number / ATTEMPTS_PER_EPOCH + 1),
        text_json(attempt->worker),
        json_string(attempt_state_name(attempt->state)),
        json_integer((json_int_t)attempt->start_ms),
        number_json(attempt->state != PB__ATTEMPT__STATE__RUNNING, attempt->end_ms),
        share_json(attempt->progress),
        phases_json(trace),
        text_json(attempt->input),
        trace ? field_json(trace->has_status, trace->status) : json_null(),
        text_json(attempt->cause),
        number_json(attempt->has_bytes, attempt->bytes),
        number_json(attempt->has_records, attempt->records),
        field_json(attempt->has_heavy_key, attempt->heavy_key),
        number_json(attempt->has_heavy_key_records, attempt->heavy_key_records),
    };
    _Static_assert(COUNT_OF(cells) == COUNT_OF(columns), "a cell for each column");
    json_t *row = json_array();
    for (size_t i = 0; i < COUNT_OF(cells); i++)
        (void)json_array_append_new(row, cells[i]);
    return row;
}

json_t *attempt_json(const char *job, const Pb__Attempt *attempt)
{
    json_t *row = attempt_row(job, attempt), *object = json_object();
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        (void)json_object_set(object, columns[i], json_array_get(row, i));
    json_decref(row);
    return object;
}

static json_t *rows_json(const char *job, Pb__Attempt *const *attempts, size_t count)
{
    json_t *rows = json_array();
    for (size_t i = 0; i < count; i++)
        (void)json_array_append_new(rows, attempt_row(job, attempts[i]));
    return rows;
}

json_t *timeline_json(const char *job, const Pb__Timeline *timeline)
{
    json_t *names = json_array();
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        (void)json_array_append_new(names, json_string(columns[i]));
    return json_pack("{sI so so so sI sb sb}", "now_ms", (json_int_t)timeline->now_ms, "columns",
                     names, "ended", rows_json(job, timeline->ended, timeline->n_ended), "running",
                     rows_json(job, timeline->running, timeline->n_running), "cursor",
                     (json_int_t)timeline->cursor, "more", timeline->more, "final",
                     timeline->final);
}

static json_t *settings_json(Pb__Setting *const *settings, size_t count)
{
    json_t *object = json_object();
    for (size_t i = 0; i < count; i++) {
        json_t *name = text_json(settings[i]->name);
        (void)json_object_set_new(object, json_string_value(name), text_json(settings[i]->value));
        json_decref(name);
    }
    return object;
}

json_t *job_settings_json(const Pb__JobSettings *settings)
{
    return json_pack("{so so so}", "program", text_json(settings->program), "settings",
                     settings_json(settings->settings, settings->n_settings), "options",
                     settings_json(settings->options, settings->n_options));
}
