/* The part of the ResourceManager's REST API that dashboards read. */
#include "base/version.h"
#include "master/status/status.h"
#include "monitor/yarn_terms.h"

#define DEFAULT_APPS 1000
#define MOST_APPS 10000

static const char *const app_states[] = { "NEW",     "NEW_SAVING", "SUBMITTED", "ACCEPTED",
                                          "RUNNING", "FINISHED",   "FAILED",    "KILLED" };
static const char *const final_statuses[] = { "UNDEFINED", "SUCCEEDED", "FAILED", "KILLED",
                                              "ENDED" };
static const char *const node_states[] = { "NEW",  "RUNNING",  "UNHEALTHY",       "DECOMMISSIONED",
                                           "LOST", "REBOOTED", "DECOMMISSIONING", "SHUTDOWN" };

/* Whether `name` is among the choices that query_choices() found, or there are none. */
static bool is_chosen(const char *name, unsigned chosen, const char *const *choices)
{
    for (size_t i = 0; chosen >> i; i++)
        if (chosen >> i & 1 && strcmp(choices[i], name) == 0)
            return true;
    return !chosen;
}

struct number {
    const char *name;
    uint64_t value;
};

static json_t *with_numbers(json_t *object, const struct number *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        (void)json_object_set_new(object, numbers[i].name,
                                  json_integer((json_int_t)numbers[i].value));
    return object;
}

static uint64_t left_of(uint64_t all, uint64_t used)
{
    return all - min_u64(all, used);
}

void answer_yarn_info(struct query *query)
{
    json_int_t started = (json_int_t)query->master->cluster.started_ms;
    const char *version = "weft " WEFT_VERSION;
    reply_json(query,
               json_pack("{s{sI sI ss ss ss ss ss ss ss ss}}", "clusterInfo", "id", started,
                         "startedOn", started, "state", "STARTED", "haState", "ACTIVE",
                         "resourceManagerVersion", WEFT_VERSION, "resourceManagerBuildVersion",
                         version, "resourceManagerVersionBuiltOn", "", "hadoopVersion",
                         WEFT_VERSION, "hadoopBuildVersion", version, "hadoopVersionBuiltOn", ""));
}

void answer_yarn_metrics(struct query *query)
{
    const struct master *master = query->master;
    const struct tally *tally = &master->tally;
    const struct totals totals = totals_of(master);
    const uint64_t *total = totals.of;
    uint64_t containers = 0, pending = 0;
    VEC_EACH (job, &master->cluster.active) {
        containers += (*job)->containers.count;
        pending += left_of((*job)->wanted, (*job)->granted);
    }
    const struct number numbers[] = {
        { "appsSubmitted", tally_all_jobs(tally) + master->cluster.active.count },
        { "appsCompleted", tally->jobs_ended[PB__JOB_STATE__SUCCEEDED] },
        { "appsPending", total[TOTAL_QUEUED_JOBS] },
        { "appsRunning", total[TOTAL_RUNNING_JOBS] },
        { "appsFailed", tally->jobs_ended[PB__JOB_STATE__FAILED] },
        { "appsKilled", tally->jobs_ended[PB__JOB_STATE__KILLED] },
        { "reservedMB", 0 },
        { "availableMB", left_of(total[TOTAL_MEMORY_MB], total[TOTAL_USED_MEMORY_MB]) },
        { "allocatedMB", total[TOTAL_USED_MEMORY_MB] },
        { "totalMB", total[TOTAL_MEMORY_MB] },
        { "reservedVirtualCores", 0 },
        { "availableVirtualCores", left_of(total[TOTAL_SLOTS], total[TOTAL_USED_SLOTS]) },
        { "allocatedVirtualCores", total[TOTAL_USED_SLOTS] },
        { "totalVirtualCores", total[TOTAL_SLOTS] },
        { "containersAllocated", containers },
        { "containersReserved", 0 },
        { "containersPending", pending },
        { "totalNodes", total[TOTAL_WORKERS] },
        { "activeNodes", total[TOTAL_WORKERS] - totals.draining_workers },
        /* A worker that has gone is forgotten, so these stay 0. */
        { "lostNodes", 0 },
        { "unhealthyNodes", 0 },
        { "decommissioningNodes", totals.draining_workers },
        { "decommissionedNodes", 0 },
        { "rebootedNodes", 0 },
        { "shutdownNodes", 0 },
    };
    reply_json(query, json_pack("{so}", "clusterMetrics",
                                with_numbers(json_object(), numbers, COUNT_OF(numbers))));
}

static json_t *node_json(struct query *query, const Pb__NodeStatus *status)
{
    const Pb__Node *info = status->node;
    const struct cluster *cluster = &query->master->cluster;
    const struct node *node = cluster_find_node(cluster, info->id);
    const char *port = strrchr(info->address, ':');
    struct slice host = { info->address, port ? (size_t)(port - info->address) : 0 };
    const struct number numbers[] = {
        { "lastHealthUpdate",
          master_now_ms(query->master) - (cluster->clock.now - node->heard_at) },
        { "numContainers", node->containers.count },
        { "usedMemoryMB", status->used_memory_mb },
        { "availMemoryMB", left_of(info->memory_mb, status->used_memory_mb) },
        { "usedVirtualCores", status->used_slots },
        { "availableVirtualCores", left_of(info->slots, status->used_slots) },
    };
    return with_numbers(json_pack("{ss ss so so so ss ss}", "rack", "/default-rack", "state",
                                  yarn_node_state_name(status), "id", text_json(info->address),
                                  "nodeHostName", bytes_json(host), "nodeHTTPAddress",
                                  text_json(info->address), "version", WEFT_VERSION, "healthReport",
                                  ""),
                        numbers, COUNT_OF(numbers));
}

void answer_yarn_nodes(struct query *query)
{
    unsigned states = query_choices(query, "states", node_states, COUNT_OF(node_states)) |
                      query_choices(query, "state", node_states, COUNT_OF(node_states));
    const Pb__NodeList *list = cluster_node_list(&query->master->cluster, &query->arena);
    json_t *nodes = json_array();
    for (size_t i = 0; i < list->n_nodes; i++)
        if (is_chosen(yarn_node_state_name(list->nodes[i]), states, node_states))
            (void)json_array_append_new(nodes, node_json(query, list->nodes[i]));
    reply_json(query, json_pack("{s{so}}", "nodes", "node", nodes));
}

void answer_yarn_node(struct query *query)
{
    const Pb__NodeList *list = cluster_node_list(&query->master->cluster, &query->arena);
    for (size_t i = 0; i < list->n_nodes; i++) {
        if (strcmp(list->nodes[i]->node->address, query->item) == 0) {
            reply_json(query, json_pack("{so}", "node", node_json(query, list->nodes[i])));
            return;
        }
    }
    reply_error(query, HTTP_NOTFOUND, "there is no such node; /ws/v1/cluster/nodes lists them");
}

static json_t *app_json(struct query *query, const Pb__JobRecord *record)
{
    const struct master *master = query->master;
    const Pb__Submission *submission = record->submission;
    const struct cluster_job *job = cluster_find_job(&master->cluster, submission->job);
    bool has_ended = job_state_is_final(record->state);
    uint64_t memory_mb = 0, cores = 0, containers = job && !has_ended ? job->containers.count : 0;
    for (size_t i = 0; i < containers; i++) {
        memory_mb += job->containers.items[i]->size.memory_mb;
        cores += job->containers.items[i]->is_app_master ? 0 : job->containers.items[i]->size.cores;
    }
    const struct number numbers[] = {
        { "clusterId", master->cluster.started_ms },
        { "priority", submission->priority },
        { "startedTime", record->submitted_ms },
        { "finishedTime", record->ended_ms },
        { "elapsedTime",
          left_of(has_ended ? record->ended_ms : master_now_ms(master), record->submitted_ms) },
        { "allocatedMB", memory_mb },
        { "allocatedVCores", cores },
        { "runningContainers", containers },
    };
    struct arena *arena = &query->arena;
    json_t *app = json_pack(
        "{ss so so so ss ss sf ss so so ss ss sb}", "id", application_id(submission->job).text,
        "user", text_json(submission->user), "name", text_json(submission->name), "queue",
        text_json(submission->queue), "state", yarn_state_name(record->state), "finalStatus",
        yarn_final_state_name(record->state), "progress",
        has_ended ? 100 : 100 * job_progress(record->report), "trackingUI",
        has_ended ? "History" : "ApplicationMaster", "trackingUrl",
        text_json(job_page_url(master->options->status.url, submission->job, arena)), "diagnostics",
        text_json(record->cause ? record->cause : ""), "applicationType", "MAPREDUCE",
        "applicationTags", "", "unmanagedApplication", false);
    return with_numbers(app, numbers, COUNT_OF(numbers));
}

/* Bits, by JobState. */
static unsigned asked_states(struct query *query)
{
    unsigned states = query_choices(query, "states", app_states, COUNT_OF(app_states)) |
                      query_choices(query, "state", app_states, COUNT_OF(app_states));
    unsigned finals = query_choices(query, "finalStatus", final_statuses, COUNT_OF(final_statuses));
    const char *types = query_text(query, "applicationTypes");
    if (query_text(query, "applicationTags") || (types && !strcasestr(types, "MAPREDUCE")))
        return 0;
    unsigned asked = 0;
    for (Pb__JobState state = 0; state < JOB_STATES; state++)
        if (is_chosen(yarn_state_name(state), states, app_states) &&
            is_chosen(yarn_final_state_name(state), finals, final_statuses))
            asked |= 1U << state;
    return asked;
}

static uint64_t query_time(struct query *query, const char *name, int64_t fallback)
{
    return (uint64_t)query_number(query, name, fallback, 0, INT64_MAX);
}

void answer_yarn_apps(struct query *query)
{
    struct job_filter filter = {
        .viewer = &query->viewer,
        .states = asked_states(query),
        .user = query_text(query, "user"),
        .queue = query_text(query, "queue"),
        .name = query_text(query, "name"),
        .submitted_from = query_time(query, "startedTimeBegin", 0),
        .submitted_before = query_time(query, "startedTimeEnd", -1) + 1,
        .ended_from = query_time(query, "finishedTimeBegin", 0),
        .ended_before = query_time(query, "finishedTimeEnd", -1) + 1,
    };
    struct job_page page = {
        .limit =
            min_u64((uint64_t)query_number(query, "limit", DEFAULT_APPS, 1, INT64_MAX), MOST_APPS),
    };
    const Pb__JobList *list =
        filter.states ? master_list_jobs(query->master, &filter, &page, &query->arena, &query->err)
                      : NULL;
    json_t *apps = json_array();
    for (size_t i = 0; list && i < list->n_jobs; i++)
        (void)json_array_append_new(apps, app_json(query, list->jobs[i]->record));
    reply_json(query, json_pack("{s{so}}", "apps", "app", apps));
}

static const Pb__JobRecord *find_app(struct query *query)
{
    const char *job = job_of_application(query->item, &query->arena);
    if (job)
        query_find_job(query, job);
    else
        err_format(&query->err, ERR_INVALID, "an application's id starts with application_");
    return query->record;
}

void answer_yarn_app(struct query *query)
{
    const Pb__JobRecord *record = find_app(query);
    reply_json(query, record ? json_pack("{so}", "app", app_json(query, record)) : NULL);
}

void answer_yarn_app_state(struct query *query)
{
    const Pb__JobRecord *record = find_app(query);
    reply_json(query, record ? json_pack("{ss}", "state", yarn_state_name(record->state)) : NULL);
}
