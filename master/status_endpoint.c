/* The status listener: /status, which needs a token, and /healthz. */
#include "base/job_status.h"
#include "master/shell.h"
#include "net/http_server.h"
#include "net/tls.h"

#define ENDED_JOBS_SHOWN 100
#define PLAIN_TEXT "text/plain; charset=utf-8"

static void reply_with_status(struct evhttp_request *request, const struct cluster *cluster)
{
    struct arena arena = { 0 };
    json_t *status =
        json_pack("{sI so so}", "started_ms", (json_int_t)cluster->started_ms, "workers",
                  node_list_json(cluster_node_list(cluster, &arena)), "jobs",
                  job_list_json(cluster_job_list(cluster, ENDED_JOBS_SHOWN, &arena)));
    char *text = json_dumps(status, JSON_COMPACT | JSON_REAL_PRECISION(4));
    if (!text)
        abort();
    http_reply(request, HTTP_OK, "application/json", slice_of(text));
    free(text);
    json_decref(status);
    arena_free(&arena);
}

static void on_request(struct evhttp_request *request, void *context)
{
    const struct master *master = context;
    const char *path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request));
    struct caller caller;
    struct err refusal;
    if (path && strcmp(path, "/healthz") == 0) {
        http_reply(request, HTTP_OK, PLAIN_TEXT, slice_of("ok\n"));
    } else if (master_authenticate(master, http_bearer_token(request), &caller, &refusal) < 0 ||
               !(caller.role & (ROLE_MONITOR | ROLE_OPERATOR))) {
        http_add_header(request, "WWW-Authenticate", "Bearer");
        http_reply(request, 401, PLAIN_TEXT,
                   slice_of("Send \"Authorization: Bearer TOKEN\". "
                            "`weft token create NAME --role monitor` prints a token.\n"));
    } else if (path && strcmp(path, "/status") == 0) {
        reply_with_status(request, &master->cluster);
    } else {
        http_reply(request, HTTP_NOTFOUND, PLAIN_TEXT, slice_of("Try /status.\n"));
    }
}

int master_serve_status(struct master *master, struct err *err)
{
    SSL_CTX *tls = NULL;
    if (master->options->status_uses_tls && !(tls = tls_server_new_for_browsers(err)))
        return -1;
    http_serve(master->loop, master->options->status_fd, tls, 0, on_request, master);
    return 0;
}
