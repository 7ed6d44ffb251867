/* A request's parameters, and the forms of its reply. */
#include <inttypes.h>

#include "base/text.h"
#include "master/status/status.h"

#define DEFAULT_PAGE 100
#define LARGEST_PAGE 1000

const char *query_text(struct query *query, const char *name)
{
    struct buf joined = { 0 };
    VEC_EACH (parameter, &query->parameters)
        if (strcmp(parameter->name, name) == 0 && *parameter->value)
            buf_printf(&joined, "%s%s", joined.size ? "," : "", parameter->value);
    const char *text = joined.size ? arena_copy(&query->arena, buf_slice(&joined)) : NULL;
    buf_free(&joined);
    return text;
}

int64_t query_number(struct query *query, const char *name, int64_t fallback, int64_t least,
                     int64_t most)
{
    const char *text = query_text(query, name);
    int64_t number;
    if (!text)
        return fallback;
    if (text_to_integer(text, &number) && number >= least && number <= most)
        return number;
    err_format(&query->err, ERR_INVALID,
               "%s is '%.80s', and must be a whole number from %" PRId64 " to %" PRId64, name, text,
               least, most);
    return fallback;
}

unsigned query_choices(struct query *query, const char *name, const char *const *choices,
                       size_t count)
{
    const char *given = query_text(query, name);
    unsigned chosen = 0;
    for (char *rest = given ? arena_strdup(&query->arena, given) : NULL; rest;) {
        const char *word = text_trim(strsep(&rest, ","));
        size_t i = 0;
        while (i < count && strcasecmp(word, choices[i]) != 0)
            i++;
        if (i < count) {
            chosen |= 1U << i;
        } else if (*word) {
            const char *known = choices[0];
            for (i = 1; i < count; i++)
                known = arena_printf(&query->arena, "%s, %s", known, choices[i]);
            err_format(&query->err, ERR_INVALID, "%s has '%.80s'; use %s", name, word, known);
        }
    }
    return chosen;
}

struct job_page query_page(struct query *query)
{
    return (struct job_page){
        .offset = (uint64_t)query_number(query, "offset", 0, 0, INT32_MAX),
        .limit = (uint64_t)query_number(query, "limit", DEFAULT_PAGE, 1, LARGEST_PAGE),
        .counts = true,
    };
}

void query_find_job(struct query *query, const char *id)
{
    struct err err;
    const struct cluster_job *job = master_find_job(query->master, id, &err);
    if (!job && err.kind != ERR_NOT_FOUND) {
        query->err = err;
        return;
    }
    if (!job || !caller_may_read_job(&query->viewer, job->record->submission)) {
        err_format(&query->err, ERR_NOT_FOUND,
                   "there is no job %.80s, or it is no longer kept, or it is another user's", id);
        return;
    }
    query->job = job;
    query->record = job->record;
}

static int append_piece(const char *piece, size_t size, void *out)
{
    buf_append(out, (struct slice){ piece, size });
    return 0;
}

void json_append_text(struct buf *out, json_t *json)
{
    if (json_dump_callback(json, append_piece, out, JSON_COMPACT | JSON_REAL_PRECISION(6)) < 0)
        abort();
    buf_append_byte(out, '\n');
    json_decref(json);
}

static void send_json(struct query *query, int status, json_t *json)
{
    struct buf text = { 0 };
    json_append_text(&text, json);
    http_reply(query->http, status, "application/json", buf_slice(&text));
    buf_free(&text);
}

void reply_error(struct query *query, int status, const char *text)
{
    send_json(query, status, json_pack("{so}", "error", text_json(text)));
}

void reply_json(struct query *query, json_t *json)
{
    const struct err *err = &query->err;
    if (!err_is_set(err)) {
        send_json(query, HTTP_OK, json);
        return;
    }
    json_decref(json);
    reply_error(query,
                err->kind == ERR_INVALID     ? HTTP_BADREQUEST
                : err->kind == ERR_NOT_FOUND ? HTTP_NOTFOUND
                                             : HTTP_INTERNAL,
                err->text);
}

void reply_page(struct query *query, const char *name, json_t *items, const struct job_page *page)
{
    uint64_t next = page->offset + page->limit;
    reply_json(query, json_pack("{sI sI so so}", "now_ms", (json_int_t)master_now_ms(query->master),
                                "total", (json_int_t)page->total, "next_offset",
                                number_json(next < page->total, next), name, items));
}
