/* The status listener: pages, JSON and metrics, all read-only. docs/api.md is its contract. */
#pragma once

#include <jansson.h>

#include "master/shell.h"
#include "monitor/json_values.h"
#include "monitor/status_json.h"
#include "net/http_server.h"

#define PLAIN_TEXT "text/plain; charset=utf-8"

enum total {
    TOTAL_WORKERS,
    TOTAL_SLOTS,
    TOTAL_USED_SLOTS,
    TOTAL_MEMORY_MB,
    TOTAL_USED_MEMORY_MB,
    TOTAL_RUNNING_JOBS,
    TOTAL_QUEUED_JOBS,
    TOTALS
};

struct totals {
    uint64_t of[TOTALS];
    uint64_t draining_workers; /* not kept over time */
};

#define USAGE_SAMPLES 1800

struct listener {
    struct master *master;

    /* Use over time: a ring of sums, each of a period's readings. */
    struct usage_sample {
        uint64_t time_ms;
        struct totals sum;
    } usage[USAGE_SAMPLES];
    uint64_t readings;

    /* The last reply to /status. */
    struct buf summary;
    struct caller summary_viewer;
    uint64_t summary_changes, summary_made_at;
};

struct parameter {
    const char *name, *value;
};

/* One request. Errors are sticky: once `err` is set, any reply becomes that error. */
struct query {
    struct listener *listener;
    struct master *master;
    struct evhttp_request *http;
    struct caller viewer;
    uint64_t expires_ms; /* of the viewer's link, or 0 */
    VEC(struct parameter) parameters;
    const Pb__JobRecord *record; /* of the job that the path names */
    const struct cluster_job *job;
    const char *item; /* the attempt or worker that it names */
    struct arena arena;
    struct err err;
};

typedef void answer_fn(struct query *query);

/* query.c */
/* NULL if it is absent or empty. The values of one that is repeated are joined by commas. */
const char *query_text(struct query *query, const char *name);
int64_t query_number(struct query *query, const char *name, int64_t fallback, int64_t least,
                     int64_t most);
/* A comma-separated list of `count` names, in any case, as bits. 0 if it is absent. */
unsigned query_choices(struct query *query, const char *name, const char *const *choices,
                       size_t count);
struct job_page query_page(struct query *query);
/* Sets `job` and `record`, or the error. */
void query_find_job(struct query *query, const char *id);
/* These take over the JSON, which may be NULL if there is an error. */
void json_append_text(struct buf *out, json_t *json);
void reply_json(struct query *query, json_t *json);
void reply_page(struct query *query, const char *name, json_t *items, const struct job_page *page);
void reply_error(struct query *query, int status, const char *text);

static inline bool page_takes_next(struct job_page *page)
{
    uint64_t index = page->total++;
    return index >= page->offset && index - page->offset < page->limit;
}

/* sign_in.c */
/* Sets the viewer, from a token or a link. */
int query_authenticate(struct query *query);
/* Replies with 401 and the query's error. */
void reply_unauthenticated(struct query *query, const char *path);

/* certificate.c */
SSL_CTX *status_tls_new(const struct master_options *options, struct err *err);
/* As browsers show it. A string to free. */
char *certificate_fingerprint(const SSL_CTX *tls);

/* cluster.c */
struct totals totals_of(const struct master *master);
void usage_start(struct listener *listener);
answer_fn answer_summary, answer_cluster, answer_nodes, answer_queues, answer_usage;

/* jobs.c */
answer_fn answer_jobs, answer_job, answer_counters, answer_findings, answer_settings, answer_logs,
    answer_log;

/* attempts.c */
answer_fn answer_timeline, answer_attempts, answer_attempt, answer_tasks, answer_reducers;

/* metrics.c */
answer_fn answer_metrics;

/* yarn.c */
answer_fn answer_yarn_info, answer_yarn_metrics, answer_yarn_nodes, answer_yarn_node,
    answer_yarn_apps, answer_yarn_app, answer_yarn_app_state;
