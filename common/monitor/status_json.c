#include "monitor/status_json.h"

#include <math.h>

#include "base/counters.h"
#include "base/job_status.h"
#include "base/message.h"
#include "monitor/json_values.h"
#include "monitor/masking.h"

static json_t *location_json(const char *location)
{
    char *shown = xstrdup(location);
    if (strstr(shown, "://"))
        mask_credentials(shown);
    json_t *json = text_json(shown);
    free(shown);
    return json;
}

/* The member of `object` with that name, after setting it to `fresh` if there was none. */
static json_t *member(json_t *object, const char *name, json_t *fresh)
{
    json_t *key = text_json(name);
    if (!json_object_get(object, json_string_value(key)))
        (void)json_object_set(object, json_string_value(key), fresh);
    json_t *found = json_object_get(object, json_string_value(key));
    json_decref(fresh);
    json_decref(key);
    return found;
}

json_t *counters_json(const Pb__Counters *counters)
{
    struct arena arena = { 0 };
    size_t count;
    const struct named_counter *list = counters_list(counters, &arena, &count);
    json_t *groups = json_object();
    for (size_t i = 0; i < count; i++)
        member(member(groups, list[i].group, json_object()), list[i].name,
               json_integer(list[i].value));
    arena_free(&arena);
    return groups;
}

static json_t *phase_json(const Pb__PhaseReport *phase)
{
    return json_pack("{sI sI so}", "tasks", (json_int_t)phase->tasks, "done",
                     (json_int_t)phase->done, "progress", share_json(phase->progress));
}

static json_t *failures_json(Pb__Failure *const *list, size_t count)
{
    json_t *failures = json_array();
    for (size_t i = 0; i < count; i++) {
        const Pb__Failure *failure = list[i];
        (void)json_array_append_new(
            failures,
            json_pack("{so so so sI so so}", "attempt", text_json(failure->attempt), "worker",
                      text_json(failure->worker), "cause", text_json(failure->cause), "count",
                      (json_int_t)failure->count, "input", text_json(failure->input), "log_tail",
                      bytes_json(slice_of_field(failure->log_tail))));
    }
    return failures;
}

json_t *findings_json(const Pb__JobReport *report)
{
    json_t *findings = json_array();
    for (size_t i = 0; report && i < report->n_findings; i++) {
        const Pb__Finding *finding = report->findings[i];
        (void)json_array_append_new(
            findings, json_pack("{so so so sI}", "problem", text_json(finding->problem), "evidence",
                                text_json(finding->evidence), "advice", text_json(finding->advice),
                                "cost_ms", (json_int_t)finding->cost_ms));
    }
    return findings;
}

static void add_progress(json_t *job, const Pb__JobReport *report)
{
    double done_bytes = (double)report->maps->bytes * job_progress(report);
    double rate = report->running_ms ? 1000 * done_bytes / (double)report->running_ms : 0;
    (void)json_object_update_new(
        job, json_pack("{so so sf sI sI}", "maps", phase_json(report->maps), "reduces",
                       phase_json(report->reduces), "progress", job_progress(report), "input_bytes",
                       (json_int_t)report->maps->bytes, "bytes_per_second",
                       (json_int_t)fmin(rate, 1e18)));
}

json_t *job_status_json(const Pb__JobStatus *status)
{
    const Pb__JobRecord *record = status->record;
    const Pb__Submission *submission = record->submission;
    json_t *job = json_pack(
        "{so so so ss so sI so sI sI so so}", "id", text_json(submission->job), "name",
        text_json(submission->name), "user", text_json(submission->user), "state",
        job_state_name(record->state), "output", location_json(submission->output), "submitted_ms",
        (json_int_t)record->submitted_ms, "ended_ms",
        record->ended_ms ? json_integer((json_int_t)record->ended_ms) : json_null(), "app_masters",
        (json_int_t)record->epoch, "containers", (json_int_t)status->containers, "waiting_for",
        text_json(status->waiting_for), "cause", text_json(record->cause));
    (void)json_object_set_new(job, "queue", text_json(submission->queue));
    (void)json_object_set_new(job, "priority", json_integer(submission->priority));
    (void)json_object_set_new(job, "step",
                              json_integer(record->step ? record->step->index + 1 : 1));
    (void)json_object_set_new(job, "round",
                              json_integer(record->step ? record->step->round + 1 : 1));
    const Pb__JobReport *report = record->report;
    if (report)
        add_progress(job, report);
    if (report && report->counters) {
        (void)json_object_set_new(job, "counters", counters_json(report->counters));
        (void)json_object_set_new(job, "failures",
                                  failures_json(report->failures, report->n_failures));
        (void)json_object_set_new(job, "findings", findings_json(report));
        (void)json_object_set_new(job, "left_out",
                                  failures_json(report->left_out, report->n_left_out));
    }
    return job;
}

json_t *job_list_json(const Pb__JobList *list)
{
    json_t *jobs = json_array();
    for (size_t i = 0; i < list->n_jobs; i++)
        (void)json_array_append_new(jobs, job_status_json(list->jobs[i]));
    return jobs;
}

json_t *node_list_json(const Pb__NodeList *list)
{
    json_t *nodes = json_array();
    for (size_t i = 0; i < list->n_nodes; i++) {
        const Pb__NodeStatus *status = list->nodes[i];
        const Pb__Node *node = status->node;
        json_t *awaited = json_array();
        for (size_t j = 0; j < status->n_awaited_jobs; j++)
            (void)json_array_append_new(awaited, text_json(status->awaited_jobs[j]));
        (void)json_array_append_new(
            nodes,
            json_pack("{so so sI sI sI sI sI ss so}", "name", text_json(node->name), "address",
                      text_json(node->address), "slots", (json_int_t)node->slots, "used_slots",
                      (json_int_t)status->used_slots, "memory_mb", (json_int_t)node->memory_mb,
                      "used_memory_mb", (json_int_t)status->used_memory_mb, "app_masters",
                      (json_int_t)status->app_masters, "state", node_state_name(status->state),
                      "awaited_jobs", awaited));
    }
    return nodes;
}

json_t *queue_list_json(const Pb__QueueList *list)
{
    json_t *queues = json_array();
    for (size_t i = 0; i < list->n_queues; i++) {
        const Pb__QueueStatus *queue = list->queues[i];
        (void)json_array_append_new(
            queues,
            json_pack(
                "{so sf so so so sI sI sI sI sf sI sI sI sI}", "name", text_json(queue->name),
                "weight", queue->weight, "max_cores",
                number_json(queue->has_max_cores, queue->max_cores), "max_memory_mb",
                number_json(queue->has_max_memory_mb, queue->max_memory_mb), "max_jobs",
                number_json(queue->has_max_jobs, queue->max_jobs), "used_cores",
                (json_int_t)queue->used_cores, "used_memory_mb", (json_int_t)queue->used_memory_mb,
                "demand_cores", (json_int_t)queue->demand_cores, "demand_memory_mb",
                (json_int_t)queue->demand_memory_mb, "share", queue->share, "running_jobs",
                (json_int_t)queue->running_jobs, "waiting_jobs", (json_int_t)queue->waiting_jobs,
                "core_ms", (json_int_t)queue->core_ms, "preempted", (json_int_t)queue->preempted));
    }
    return queues;
}
