/* Who may ask, and which function answers. */
#include "master/status/status.h"
#include "web/files.h"

#define PAGED "offset limit "
#define JOB "/api/v1/jobs/{job}"
#define YARN "/ws/v1/cluster"

static void answer_health(struct query *query)
{
    http_reply(query->http, HTTP_OK, PLAIN_TEXT, slice_of("ok\n"));
}

static const struct route {
    const char *pattern; /* a part in braces matches any */
    answer_fn *answer;
    const char *parameters; /* the known ones, each before a space; NULL lets any pass */
    bool is_public;         /* for what holds no data */
} routes[] = {
    { "/status", answer_summary, NULL, false },
    { "/metrics", answer_metrics, NULL, false },
    { "/healthz", answer_health, NULL, true },
    { "/api/v1/cluster", answer_cluster, "", false },
    { "/api/v1/nodes", answer_nodes, PAGED, false },
    { "/api/v1/queues", answer_queues, PAGED, false },
    { "/api/v1/usage", answer_usage, "since_ms ", false },
    { "/api/v1/jobs", answer_jobs, PAGED "state user queue q ", false },
    { JOB, answer_job, "", false },
    { JOB "/counters", answer_counters, "", false },
    { JOB "/findings", answer_findings, "", false },
    { JOB "/settings", answer_settings, "", false },
    { JOB "/tasks", answer_tasks, PAGED "kind state ", false },
    { JOB "/attempts", answer_attempts, PAGED "kind state worker task ", false },
    { JOB "/attempts/{item}", answer_attempt, "", false },
    { JOB "/reducers", answer_reducers, PAGED, false },
    { JOB "/timeline", answer_timeline, "cursor ", false },
    { JOB "/logs", answer_logs, PAGED, false },
    { JOB "/logs/{item}", answer_log, "offset ", false },
    { YARN, answer_yarn_info, NULL, false },
    { YARN "/info", answer_yarn_info, NULL, false },
    { YARN "/metrics", answer_yarn_metrics, NULL, false },
    { YARN "/nodes", answer_yarn_nodes, NULL, false },
    { YARN "/nodes/{item}", answer_yarn_node, NULL, false },
    { YARN "/apps", answer_yarn_apps, NULL, false },
    { YARN "/apps/{item}", answer_yarn_app, NULL, false },
    { YARN "/apps/{item}/state", answer_yarn_app_state, NULL, false },
};

struct named_parts {
    struct slice job, item;
};

/* The path may have a slash more at its end. */
static bool path_matches(const char *pattern, const char *path, struct named_parts *parts)
{
    *parts = (struct named_parts){ SLICE_EMPTY, SLICE_EMPTY };
    while (*pattern) {
        if (*pattern != '{') {
            if (*pattern++ != *path++)
                return false;
            continue;
        }
        struct slice *part = text_starts_with(pattern, "{job}") ? &parts->job : &parts->item;
        *part = (struct slice){ path, strcspn(path, "/") };
        if (!part->size)
            return false;
        path += part->size;
        pattern += strcspn(pattern, "}") + 1;
    }
    return !*path || strcmp(path, "/") == 0;
}

static const char *decoded(struct slice text, bool is_parameter, struct arena *arena)
{
    char *plain = evhttp_uridecode(arena_copy(arena, text), is_parameter, NULL);
    if (!plain)
        abort();
    const char *copy = arena_strdup(arena, plain);
    free(plain);
    return copy;
}

/* A misspelt filter must not pass for no filter. Names that start with _ are for busting caches. */
static void read_parameters(struct query *query, const char *known, const char *text)
{
    for (char *rest = text ? arena_strdup(&query->arena, text) : NULL; rest;) {
        char *value = strsep(&rest, "&");
        const char *name = decoded(slice_of(strsep(&value, "=")), true, &query->arena);
        const char *found = known ? strstr(known, arena_printf(&query->arena, "%s ", name)) : NULL;
        if (known && *name && *name != '_' && !(found && (found == known || found[-1] == ' ')))
            err_format(&query->err, ERR_INVALID, "unknown parameter '%.80s'; this path takes %s",
                       name, *known ? known : "none");
        struct parameter parameter = { name,
                                       decoded(slice_of(value ? value : ""), true, &query->arena) };
        vec_push(&query->parameters, parameter);
    }
}

static void add_safety_headers(struct evhttp_request *request)
{
    static const char *const headers[][2] = {
        { "Content-Security-Policy",
          "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
          "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'" },
        { "X-Content-Type-Options", "nosniff" },
        { "X-Frame-Options", "DENY" },
        { "Referrer-Policy", "no-referrer" },
        { "Cross-Origin-Resource-Policy", "same-origin" },
        { "Cross-Origin-Opener-Policy", "same-origin" },
        { "Cache-Control", "no-store" },
    };
    for (size_t i = 0; i < COUNT_OF(headers); i++)
        http_add_header(request, headers[i][0], headers[i][1]);
}

static void answer_with_route(struct query *query, const struct route *route,
                              const struct named_parts *parts)
{
    read_parameters(query, route->parameters,
                    evhttp_uri_get_query(evhttp_request_get_evhttp_uri(query->http)));
    query->item = decoded(parts->item, false, &query->arena);
    if (parts->job.size)
        query_find_job(query, decoded(parts->job, false, &query->arena));
    if (err_is_set(&query->err))
        reply_json(query, NULL);
    else
        route->answer(query);
}

/* A browser needs the first page to send its pass. Any other caller is better told what to send. */
static bool file_is_public(const struct query *query, const char *path)
{
    const char *accepted =
        evhttp_find_header(evhttp_request_get_input_headers(query->http), "Accept");
    return strcmp(path, "/") != 0 || (accepted && strstr(accepted, "text/html"));
}

/* No answer depends on where a request comes from, or on its Host: a page of another site that
 * rebinds its name to this address has no pass, and so gets no data. */
static void dispatch(struct query *query, const char *path)
{
    struct named_parts parts;
    const struct route *route = routes;
    while (route && !path_matches(route->pattern, path, &parts))
        route = route + 1 < routes + COUNT_OF(routes) ? route + 1 : NULL;
    enum evhttp_cmd_type method = evhttp_request_get_command(query->http);
    struct web_file file;
    bool is_file = !route && web_find_file(path, &file); /* the same in every cluster */
    bool is_public = route ? route->is_public : is_file && file_is_public(query, path);

    if (!is_public && query_authenticate(query) < 0) {
        reply_unauthenticated(query, path);
    } else if (method != EVHTTP_REQ_GET && method != EVHTTP_REQ_HEAD) {
        http_add_header(query->http, "Allow", "GET, HEAD");
        reply_error(query, HTTP_BADMETHOD, "the status listener only reads: use GET");
    } else if (route) {
        answer_with_route(query, route, &parts);
    } else if (is_file) {
        http_reply(query->http, HTTP_OK, file.content_type, file.body);
    } else {
        reply_error(query, HTTP_NOTFOUND,
                    "no such path; try /, /status, /metrics, /api/v1/cluster or /api/v1/jobs");
    }
}

static void on_request(struct evhttp_request *request, void *context)
{
    struct listener *listener = context;
    struct query query = { listener, listener->master, .http = request };
    const char *path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request));
    add_safety_headers(request);
    dispatch(&query, path ? path : "");
    vec_free(&query.parameters);
    arena_free(&query.arena);
}

int master_serve_status(struct master *master, struct err *err)
{
    static struct listener listener;
    listener.master = master;
    const struct status_options *options = &master->options->status;
    SSL_CTX *tls = NULL;
    if (options->uses_tls && !(tls = status_tls_new(master->options, err)))
        return -1;
    if (tls && !options->certificate_file)
        master->certificate_sha256 = certificate_fingerprint(tls);
    usage_start(&listener);
    http_serve(master->loop, options->fd, tls, 0, on_request, &listener);
    return 0;
}
