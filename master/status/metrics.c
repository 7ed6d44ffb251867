/* /metrics, in Prometheus' text format. No label names a job, a user or a worker, so the number of
 * series depends only on the queues. */
#include <ctype.h>

#include "base/text.h"
#include "base/version.h"
#include "master/status/status.h"
#include "monitor/job_json.h"

#define MOST_QUEUES 100

struct exposition {
    struct buf text;
    struct arena *arena;
    const char *family;
};

static void begin(struct exposition *out, const char *name, const char *help)
{
    const char *type = text_ends_with(name, "_total")              ? "counter"
                       : text_ends_with(name, "_duration_seconds") ? "histogram"
                                                                   : "gauge";
    out->family = name;
    buf_printf(&out->text, "# HELP weft_%s %s\n# TYPE weft_%s %s\n", name, help, name, type);
}

/* `rest` follows the family's name: a suffix, labels, or both. */
static void add(struct exposition *out, const char *rest, double value)
{
    buf_printf(&out->text, "weft_%s%s %.15g\n", out->family, rest, value);
}

static void single(struct exposition *out, const char *name, const char *help, double value)
{
    begin(out, name, help);
    add(out, "", value);
}

static const char *label(struct exposition *out, const char *name, const char *value)
{
    struct buf printable = { 0 }, quoted = { 0 };
    text_append_printable(&printable, slice_of(value));
    for (size_t i = 0; i < printable.size; i++) {
        if (printable.data[i] == '"' || printable.data[i] == '\\')
            buf_append_byte(&quoted, '\\');
        buf_append_byte(&quoted, printable.data[i]);
    }
    const char *text = arena_printf(out->arena, "{%s=\"%s\"}", name, buf_text(&quoted));
    buf_free(&printable);
    buf_free(&quoted);
    return text;
}

static const char *lower_case(struct exposition *out, const char *name)
{
    char *lower = arena_strdup(out->arena, name);
    for (char *at = lower; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return lower;
}

static void add_workers(struct exposition *out, const struct master *master)
{
    struct totals totals = totals_of(master);
    single(out, "workers", "Workers in the cluster.", (double)totals.of[TOTAL_WORKERS]);
    single(out, "workers_draining", "Workers that take no new work.",
           (double)totals.draining_workers);
    single(out, "workers_lost_total", "Workers that went away without draining.",
           (double)master->tally.workers_lost);
    single(out, "slots", "Task slots on all workers.", (double)totals.of[TOTAL_SLOTS]);
    single(out, "slots_used", "Task slots in use.", (double)totals.of[TOTAL_USED_SLOTS]);
    single(out, "memory_bytes", "Memory that workers offer.",
           (double)(totals.of[TOTAL_MEMORY_MB] * MIB));
    single(out, "memory_used_bytes", "Memory granted to containers.",
           (double)(totals.of[TOTAL_USED_MEMORY_MB] * MIB));
}

static void add_jobs(struct exposition *out, const struct master *master)
{
    const struct tally *tally = &master->tally;
    uint64_t active[JOB_STATES] = { 0 }, now = master_now_ms(master), queued_since = now;
    VEC_EACH (job, &master->cluster.active) {
        const Pb__JobRecord *record = (*job)->record;
        active[record->state]++;
        if (record->state == PB__JOB_STATE__QUEUED)
            queued_since = min_u64(queued_since, record->submitted_ms);
    }
    for (int ended = 0; ended <= 1; ended++) {
        begin(out, ended ? "jobs_ended_total" : "jobs",
              ended ? "Jobs that have ended." : "Jobs that have not ended.");
        for (Pb__JobState state = 0; state < JOB_STATES; state++)
            if (job_state_is_final(state) == ended)
                add(out, label(out, "state", lower_case(out, job_state_name(state))),
                    (double)(ended ? tally->jobs_ended[state] : active[state]));
    }
    single(out, "job_longest_queued_seconds", "How long the oldest queued job has waited.",
           (double)(now - queued_since) / 1000);
    begin(out, "job_duration_seconds", "From a job's submission to its end.");
    for (size_t i = 0; i < DURATION_BOUNDS; i++)
        add(out, arena_printf(out->arena, "_bucket{le=\"%g\"}", duration_bounds_s[i]),
            (double)tally->jobs_within[i]);
    add(out, "_bucket{le=\"+Inf\"}", (double)tally_all_jobs(tally));
    add(out, "_sum", (double)tally->job_ms / 1000);
    add(out, "_count", (double)tally_all_jobs(tally));
}

static void add_attempts(struct exposition *out, const struct tally *tally)
{
    begin(out, "attempts_ended_total", "Task attempts that have ended.");
    for (size_t kind = 0; kind < COUNT_OF(tally->attempts); kind++)
        for (size_t state = PB__ATTEMPT__STATE__SUCCEEDED; state < COUNT_OF(*tally->attempts);
             state++)
            add(out,
                arena_printf(out->arena, "{kind=\"%s\",state=\"%s\"}",
                             task_kind_name((Pb__TaskKind)kind),
                             lower_case(out, attempt_state_name((Pb__Attempt__State)state))),
                (double)tally->attempts[kind][state]);
    single(out, "app_masters_lost_total", "AppMasters that crashed or lost their worker.",
           (double)tally->app_masters_lost);
    single(out, "input_bytes_total", "Bytes read by maps that succeeded.",
           (double)tally->input_bytes);
    single(out, "shuffle_bytes_total", "Bytes copied by reducers that succeeded.",
           (double)tally->shuffle_bytes);
}

static void add_queues(struct exposition *out, const Pb__QueueList *list)
{
    static const char *const families[][2] = {
        { "queue_cores_used", "Cores that the queue's jobs hold." },
        { "queue_cores_demanded", "Cores that they hold or ask for." },
        { "queue_memory_used_bytes", "Memory that they hold." },
        { "queue_jobs_running", "The queue's running jobs." },
        { "queue_jobs_waiting", "The queue's jobs that have yet to start." },
        { "queue_core_seconds_total", "Cores that its jobs have held, times for how long." },
        { "queue_preemptions_total", "Containers taken from its jobs." },
    };
    for (size_t family = 0; family < COUNT_OF(families); family++) {
        begin(out, families[family][0], families[family][1]);
        for (size_t i = 0; i < min_u64(list->n_queues, MOST_QUEUES); i++) {
            const Pb__QueueStatus *queue = list->queues[i];
            const double values[COUNT_OF(families)] = {
                (double)queue->used_cores,
                (double)queue->demand_cores,
                (double)(queue->used_memory_mb * MIB),
                queue->running_jobs,
                queue->waiting_jobs,
                (double)queue->core_ms / 1000,
                (double)queue->preempted,
            };
            add(out, label(out, "queue", queue->name), values[family]);
        }
    }
}

void answer_metrics(struct query *query)
{
    const struct master *master = query->master;
    struct exposition out = { .arena = &query->arena };
    begin(&out, "build_info", "The master's version.");
    add(&out, label(&out, "version", WEFT_VERSION), 1);
    single(&out, "start_time_seconds", "When the master started.",
           (double)master->cluster.started_ms / 1000);
    add_workers(&out, master);
    add_jobs(&out, master);
    add_attempts(&out, &master->tally);
    add_queues(&out, cluster_queue_list(&master->cluster, &query->arena));
    single(&out, "history_jobs", "Ended jobs that are kept.", (double)master->history.extent.jobs);
    single(&out, "history_bytes", "Their records, timelines and logs.",
           (double)master->history.extent.bytes);
    single(&out, "state_free_bytes", "Free space on the disk of the master's state.",
           (double)master_free_bytes(master));
    http_reply(query->http, HTTP_OK, "text/plain; version=0.0.4; charset=utf-8",
               buf_slice(&out.text));
    buf_free(&out.text);
}
