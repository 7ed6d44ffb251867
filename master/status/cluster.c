/* The cluster as a whole: now, and over the last hour. */
#include "base/clock.h"
#include "base/version.h"
#include "master/status/status.h"

#define READING_MS 250
#define READINGS_IN_A_SAMPLE 8
#define SUMMARY_MOST_ACTIVE_JOBS 1000
#define SUMMARY_ENDED_JOBS 20
#define SUMMARY_FRESH_MS 250

static const char *const total_names[TOTALS] = {
    "workers", "slots", "used_slots", "memory_mb", "used_memory_mb", "running_jobs", "queued_jobs",
};

struct totals totals_of(const struct master *master)
{
    struct arena arena = { 0 };
    const Pb__NodeList *list = cluster_node_list(&master->cluster, &arena);
    struct totals totals = { .of[TOTAL_WORKERS] = list->n_nodes };
    for (size_t i = 0; i < list->n_nodes; i++) {
        const Pb__NodeStatus *status = list->nodes[i];
        totals.draining_workers += status->state != PB__NODE_STATE__ACTIVE;
        totals.of[TOTAL_SLOTS] += status->node->slots;
        totals.of[TOTAL_USED_SLOTS] += status->used_slots;
        totals.of[TOTAL_MEMORY_MB] += status->node->memory_mb;
        totals.of[TOTAL_USED_MEMORY_MB] += status->used_memory_mb;
    }
    VEC_EACH (job, &master->cluster.active)
        totals.of[(*job)->record->state == PB__JOB_STATE__QUEUED ? TOTAL_QUEUED_JOBS
                                                                 : TOTAL_RUNNING_JOBS]++;
    arena_free(&arena);
    return totals;
}

static void take_reading(void *context)
{
    struct listener *listener = context;
    struct usage_sample *sample =
        &listener->usage[listener->readings / READINGS_IN_A_SAMPLE % USAGE_SAMPLES];
    if (listener->readings++ % READINGS_IN_A_SAMPLE == 0)
        *sample = (struct usage_sample){ 0 };
    struct totals totals = totals_of(listener->master);
    sample->time_ms = master_now_ms(listener->master);
    for (size_t i = 0; i < TOTALS; i++)
        sample->sum.of[i] += totals.of[i];
}

void usage_start(struct listener *listener)
{
    loop_every(listener->master->loop, READING_MS, take_reading, listener);
}

static json_t *sample_json(const struct usage_sample *sample)
{
    json_t *row = json_pack("[I]", (json_int_t)sample->time_ms);
    for (size_t i = 0; i < TOTALS; i++) {
        uint64_t sum = sample->sum.of[i];
        (void)json_array_append_new(row,
                                    sum % READINGS_IN_A_SAMPLE
                                        ? json_real((double)sum / READINGS_IN_A_SAMPLE)
                                        : json_integer((json_int_t)(sum / READINGS_IN_A_SAMPLE)));
    }
    return row;
}

void answer_usage(struct query *query)
{
    const struct listener *listener = query->listener;
    uint64_t since_ms = (uint64_t)query_number(query, "since_ms", 0, 0, INT64_MAX);
    json_t *columns = json_pack("[s]", "time_ms"), *samples = json_array();
    for (size_t i = 0; i < TOTALS; i++)
        (void)json_array_append_new(columns, json_string(total_names[i]));
    uint64_t whole = listener->readings / READINGS_IN_A_SAMPLE;
    for (uint64_t i = whole - min_u64(whole, USAGE_SAMPLES - 1); i < whole; i++)
        if (listener->usage[i % USAGE_SAMPLES].time_ms > since_ms)
            (void)json_array_append_new(samples, sample_json(&listener->usage[i % USAGE_SAMPLES]));
    reply_json(query, json_pack("{sI si so so}", "now_ms", (json_int_t)master_now_ms(query->master),
                                "period_ms", READING_MS * READINGS_IN_A_SAMPLE, "columns", columns,
                                "samples", samples));
}

static json_t *overview_json(const struct master *master)
{
    struct totals totals = totals_of(master);
    json_t *named = json_object();
    for (size_t i = 0; i < TOTALS; i++)
        (void)json_object_set_new(named, total_names[i], json_integer((json_int_t)totals.of[i]));
    return json_pack("{sI ss so}", "started_ms", (json_int_t)master->cluster.started_ms, "version",
                     WEFT_VERSION, "totals", named);
}

void answer_cluster(struct query *query)
{
    const struct master *master = query->master;
    const struct retention *most = &master->history.limits;
    const struct store_extent *kept = &master->history.extent;
    json_t *cluster = overview_json(master);
    (void)json_object_update_new(
        cluster,
        json_pack("{sI s{sI sI sI sI sf} s{ss ss so}}", "now_ms", (json_int_t)master_now_ms(master),
                  "history", "jobs", (json_int_t)kept->jobs, "bytes", (json_int_t)kept->bytes,
                  "most_jobs", (json_int_t)most->jobs, "most_bytes", (json_int_t)most->bytes,
                  "most_days", most->days, "viewer", "name", query->viewer.subject, "role",
                  role_name(query->viewer.role), "expires_ms",
                  number_json(query->expires_ms, query->expires_ms)));
    reply_json(query, cluster);
}

static json_t *workers_json(struct query *query)
{
    return node_list_json(cluster_node_list(&query->master->cluster, &query->arena));
}

static json_t *queues_json(struct query *query)
{
    return queue_list_json(cluster_queue_list(&query->master->cluster, &query->arena));
}

static void reply_with_part(struct query *query, const char *name, json_t *all)
{
    struct job_page page = query_page(query);
    json_t *part = json_array();
    for (size_t i = 0; i < json_array_size(all); i++)
        if (page_takes_next(&page))
            (void)json_array_append(part, json_array_get(all, i));
    json_decref(all);
    reply_page(query, name, part, &page);
}

void answer_nodes(struct query *query)
{
    reply_with_part(query, "nodes", workers_json(query));
}

void answer_queues(struct query *query)
{
    reply_with_part(query, "queues", queues_json(query));
}

static Pb__JobList *recent_jobs(struct query *query)
{
    struct job_filter active = { &query->viewer, .states = ~ENDED_STATES };
    struct job_filter ended = { &query->viewer, .states = ENDED_STATES };
    struct job_page many = { .limit = SUMMARY_MOST_ACTIVE_JOBS };
    struct job_page few = { .limit = SUMMARY_ENDED_JOBS };
    Pb__JobList *list = master_list_jobs(query->master, &active, &many, &query->arena, &query->err);
    const Pb__JobList *rest =
        master_list_jobs(query->master, &ended, &few, &query->arena, &query->err);
    if (!list || !rest)
        return NULL;
    for (size_t i = 0; i < rest->n_jobs; i++)
        message_append(&query->arena, list, jobs, rest->jobs[i]);
    job_list_sort_oldest_first(list);
    return list;
}

static bool sees_the_same(const struct caller *a, const struct caller *b)
{
    return (a->role == ROLE_USER) == (b->role == ROLE_USER) &&
           (a->role != ROLE_USER || strcmp(a->subject, b->subject) == 0);
}

/* This is polled, so the text is made again only when something has happened. */
void answer_summary(struct query *query)
{
    struct listener *listener = query->listener;
    uint64_t changes = query->master->tally.changes;
    if (!listener->summary.size || listener->summary_changes != changes ||
        now_ms() - listener->summary_made_at > SUMMARY_FRESH_MS ||
        !sees_the_same(&listener->summary_viewer, &query->viewer)) {
        const Pb__JobList *jobs = recent_jobs(query);
        if (!jobs) {
            reply_json(query, NULL);
            return;
        }
        json_t *summary = overview_json(query->master);
        (void)json_object_update_new(
            summary, json_pack("{so so so}", "workers", workers_json(query), "queues",
                               queues_json(query), "jobs", job_list_json(jobs)));
        listener->summary.size = 0;
        json_append_text(&listener->summary, summary);
        listener->summary_viewer = query->viewer;
        listener->summary_changes = changes;
        listener->summary_made_at = now_ms();
    }
    http_reply(query->http, HTTP_OK, "application/json", buf_slice(&listener->summary));
}
