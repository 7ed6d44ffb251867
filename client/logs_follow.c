/* weft job logs --follow. The timeline says which logs can grow. It lacks the attempts that a lost
 * AppMaster never reported, so once the job has ended every log is read to its end. */
#include <errno.h>

#include "base/clock.h"
#include "base/ids.h"
#include "client/job_files.h"
#include "client/logs.h"
#include "monitor/json_values.h"
#include "storage/history.h"

#define POLL_MS 200
#define LONGEST_HELD_LINE (64 * KIB)

struct follower {
    struct session *session;
    const char *job;
    const char *wanted; /* NULL for all */
    bool json;
    uint64_t cursor;
    json_t *printed; /* how many bytes of each log */
    struct id_text last_printed;
    bool mid_line;
    bool job_has_ended, wanted_has_ended;
};

static void print_piece(struct follower *follower, const char *name, struct slice piece)
{
    if (follower->json) {
        json_t *line = json_pack("{ss so}", "attempt", name, "text", bytes_json(piece));
        (void)json_dumpf(line, stdout, 0);
        putchar('\n');
        json_decref(line);
        return;
    }
    if (!follower->wanted && strcmp(follower->last_printed.text, name) != 0)
        printf("%s" LOG_HEADING, follower->mid_line ? "\n" : "", name);
    logs_write(stdout, piece);
    (void)snprintf(follower->last_printed.text, sizeof follower->last_printed.text, "%s", name);
    follower->mid_line = piece.data[piece.size - 1] != '\n';
}

/* An unfinished line waits, so that no heading splits it, nor any character in it. */
static struct slice whole_lines(struct slice news)
{
    const char *end = memrchr(news.data, '\n', news.size);
    size_t size = end ? (size_t)(end - news.data) + 1 : 0;
    return news.size - size > LONGEST_HELD_LINE ? news : (struct slice){ news.data, size };
}

static int print_news(struct follower *follower, const char *name, bool has_ended, struct err *err)
{
    json_int_t printed = json_integer_value(json_object_get(follower->printed, name));
    struct buf news = { 0 };
    int rc =
        job_files_read_from(follower->session, follower->job, name, (uint64_t)printed, &news, err);
    struct slice piece = has_ended ? buf_slice(&news) : whole_lines(buf_slice(&news));
    if (piece.size) {
        print_piece(follower, name, piece);
        (void)json_object_set_new(follower->printed, name,
                                  json_integer(printed + (json_int_t)piece.size));
    }
    buf_free(&news);
    if (rc < 0 && err->kind != ERR_NOT_FOUND)
        return -1;
    return fflush(stdout) == 0 ? 0 : err_sys(err, errno, "write the log");
}

static int take_piece(void *context, const Pb__Timeline *piece, uint64_t cursor, struct err *err)
{
    (void)cursor;
    struct follower *follower = context;
    follower->cursor = piece->cursor;
    follower->job_has_ended = piece->final;
    for (size_t i = 0; i < piece->n_ended + piece->n_running; i++) {
        bool has_ended = i < piece->n_ended;
        const Pb__Attempt *attempt =
            has_ended ? piece->ended[i] : piece->running[i - piece->n_ended];
        struct id_text name = attempt_name(follower->job, attempt_id_of(attempt->id));
        if (follower->wanted)
            follower->wanted_has_ended |= has_ended && strcmp(follower->wanted, name.text) == 0;
        else if (print_news(follower, name.text, has_ended, err) < 0)
            return -1;
    }
    return 0;
}

static int follow_to_the_end(struct follower *follower, struct err *err)
{
    for (;; sleep_ms(POLL_MS)) {
        if (job_files_timeline(follower->session, follower->job, follower->cursor, take_piece,
                               follower, err) < 0)
            return -1;
        bool is_over = follower->job_has_ended || follower->wanted_has_ended;
        if (follower->wanted && print_news(follower, follower->wanted, is_over, err) < 0)
            return -1;
        if (is_over)
            return 0;
    }
}

static int print_what_is_left(struct follower *follower, struct err *err)
{
    char **names = job_files_list(follower->session, follower->job, err);
    for (char **name = names; name && *name; name++)
        if (text_starts_with(*name, LOG_PREFIX) && print_news(follower, *name, true, err) < 0)
            return -1;
    return names ? 0 : -1;
}

int logs_follow(struct session *session, const char *job, const char *attempt, bool json,
                struct err *err)
{
    struct follower follower = {
        .session = session,
        .job = job,
        .wanted = attempt,
        .json = json,
        .printed = json_object(),
    };
    if (session->client)
        rpc_client_set_patience(session->client, RPC_PATIENCE_MS); /* for a master that restarts */
    int rc = follow_to_the_end(&follower, err);
    if (rc == 0 && !attempt)
        rc = print_what_is_left(&follower, err);
    else if (rc == 0 && !follower.wanted_has_ended && !json_object_size(follower.printed))
        rc = err_set(err, ERR_NOT_FOUND, "%s has ended without an attempt %s", job, attempt);
    json_decref(follower.printed);
    return rc;
}
