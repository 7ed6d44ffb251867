/* Jobs, and their logs. */
#include <inttypes.h>

#include "base/text.h"
#include "master/status/status.h"
#include "monitor/explanation.h"
#include "monitor/job_json.h"
#include "storage/history.h"

#define LOG_PIECE_BYTES MIB

void answer_jobs(struct query *query)
{
    const char *states[JOB_STATES];
    for (size_t i = 0; i < JOB_STATES; i++)
        states[i] = job_state_name((Pb__JobState)i);
    struct job_filter filter = {
        .viewer = &query->viewer,
        .states = query_choices(query, "state", states, JOB_STATES),
        .user = query_text(query, "user"),
        .queue = query_text(query, "queue"),
        .text = query_text(query, "q"),
    };
    struct job_page page = query_page(query);
    const Pb__JobList *list =
        master_list_jobs(query->master, &filter, &page, &query->arena, &query->err);
    reply_page(query, "jobs", list ? job_list_json(list) : json_array(), &page);
}

void answer_job(struct query *query)
{
    json_t *job =
        job_status_json(cluster_job_status(&query->master->cluster, query->job, &query->arena));
    (void)json_object_set_new(job, "now_ms",
                              json_integer((json_int_t)master_now_ms(query->master)));
    reply_json(query, job);
}

void answer_counters(struct query *query)
{
    const Pb__JobReport *report = query->record->report;
    reply_json(query,
               json_pack("{so}", "counters", counters_json(report ? report->counters : NULL)));
}

void answer_findings(struct query *query)
{
    reply_json(query, explain_json(query->record));
}

void answer_settings(struct query *query)
{
    const Pb__JobSettings *settings =
        history_settings(query->master, query->record, &query->arena, &query->err);
    reply_json(query, settings ? job_settings_json(settings) : NULL);
}

void answer_logs(struct query *query)
{
    const char *job = query->job->id.text;
    struct job_page page = query_page(query);
    json_t *logs = json_array();
    for (char **name = history_list(query->master->history.dir, job, &query->arena); *name; name++)
        if (text_starts_with(*name, LOG_PREFIX) && page_takes_next(&page))
            (void)json_array_append_new(
                logs, json_pack("{so sI}", "attempt", text_json(*name), "bytes",
                                (json_int_t)history_file_size(query->master, job, *name)));
    reply_page(query, "logs", logs, &page);
}

static bool continues_character(char byte)
{
    return (byte & 0xC0) == 0x80;
}

/* `piece` has a few bytes more than a reply takes, so that it need not end inside a character. */
static size_t reply_size(struct slice piece)
{
    size_t size = min_u64(piece.size, LOG_PIECE_BYTES);
    while (size < piece.size && continues_character(piece.data[size]))
        size++;
    return size;
}

void answer_log(struct query *query)
{
    const char *job = query->job->id.text, *attempt = query->item;
    struct attempt_id id;
    int64_t asked = query_number(query, "offset", 0, -INT64_MAX, INT64_MAX);
    uint64_t size = history_file_size(query->master, job, attempt);
    uint64_t offset = asked < 0 ? size - min_u64(size, (uint64_t)-asked) : (uint64_t)asked;
    struct buf piece = { 0 }, text = { 0 };
    if (!attempt_name_parse(attempt, job, &id))
        err_format(&query->err, ERR_NOT_FOUND, "%.80s is not an attempt of %s", attempt, job);
    else if (offset < size)
        (void)history_read(query->master->history.dir, job, attempt, offset, LOG_PIECE_BYTES + 3,
                           &piece, &query->err);
    if (err_is_set(&query->err)) {
        reply_json(query, NULL);
    } else {
        piece.size = reply_size(buf_slice(&piece));
        text_append_lines(&text, buf_slice(&piece), "");
        http_add_header(query->http, "Weft-Next-Offset",
                        arena_printf(&query->arena, "%" PRIu64, offset + piece.size));
        http_add_header(query->http, "Weft-Log-Bytes",
                        arena_printf(&query->arena, "%" PRIu64, size));
        http_reply(query->http, HTTP_OK, PLAIN_TEXT, buf_slice(&text));
    }
    buf_free(&piece);
    buf_free(&text);
}
