/* Requests to the master's status listener, which shows what callers have stored. */
#include <jansson.h>

#include "tests/fuzz/live_master.h"
#include "tests/fuzz/rpc.h"

/* In these, J stands for the job, A for an attempt and Y for the job as YARN names it. */
static const char *const paths[] = {
    "/api/v1/jobs/J",
    "/api/v1/jobs/J/tasks",
    "/api/v1/jobs/J/attempts",
    "/api/v1/jobs/J/timeline",
    "/api/v1/jobs/J/counters",
    "/api/v1/jobs/J/findings",
    "/api/v1/jobs/J/settings",
    "/api/v1/jobs/J/reducers",
    "/api/v1/jobs/J/attempts/A",
    "/api/v1/jobs/J/logs",
    "/api/v1/jobs/J/logs/A",
    "/api/v1/jobs",
    "/api/v1/cluster",
    "/api/v1/nodes",
    "/api/v1/queues",
    "/api/v1/usage",
    "/status",
    "/metrics",
    "/ws/v1/cluster/metrics",
    "/ws/v1/cluster/nodes",
    "/ws/v1/cluster/apps",
    "/ws/v1/cluster/apps/Y",
    "/",
};

const size_t status_path_count = COUNT_OF(paths);

static void append_path(struct buf *out, const char *path, const char *job)
{
    for (; *path; path++) {
        if (*path == 'J')
            buf_printf(out, "%s", job);
        else if (*path == 'A')
            buf_printf(out, "%s", attempt_name(job, (struct attempt_id){ 0 }).text);
        else if (*path == 'Y')
            buf_printf(out, "application%s", job + strlen("job"));
        else
            buf_append_byte(out, *path);
    }
}

/* Up to a space or a line end, which would make it another part of the request. */
static const char *draw_word(struct slice *input)
{
    char *word = arena_copy(&fuzz_arena, draw_piece(input));
    word[strcspn(word, " \r\n")] = '\0';
    return word;
}

static bool has_header(struct live_reply reply, const char *text)
{
    return memmem(reply.head.data, reply.head.size, text, strlen(text)) != NULL;
}

void ask_for_status(struct slice *input, const char *job, const char *token)
{
    struct buf head = { 0 };
    buf_printf(&head, "GET ");
    append_path(&head, DRAW_FROM(input, paths), job);
    bool has_token = draw_below(input, 8) != 7;
    buf_printf(&head, "%s HTTP/1.1\r\nAuthorization: Bearer ", draw_word(input));
    buf_printf(&head, "%s\r\n", has_token ? token : draw_word(input));
    struct live_reply reply =
        live_ask(&live_status, arena_copy(&fuzz_arena, fuzz_keep(&head)), SLICE_EMPTY);
    REQUIRE(reply.status && reply.status < 500);
    if (!has_header(reply, "application/json"))
        return;
    json_t *json = json_loadb(reply.body.data, reply.body.size,
                              JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, NULL);
    REQUIRE(json_is_object(json));
    REQUIRE(has_token || reply.status != 200);
    json_decref(json);
}
