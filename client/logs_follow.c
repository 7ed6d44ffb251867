/* weft job logs --follow. The timeline says which attempts run and which have ended, so a log is
 * read only for as long as it can grow. */
#include <errno.h>

#include "base/clock.h"
#include "base/ids.h"
#include "base/job_status.h"
#include "client/job_files.h"
#include "client/logs.h"

#define POLL_MS 200
#define LONGEST_HELD_LINE (64 * KIB)

struct place {
    struct attempt_id id;
    uint64_t offset;
};

struct follower {
    struct session *session;
    const char *job;
    const char *wanted; /* NULL for all */
    bool json;
    VEC(struct place) running;
    struct id_text last_printed;
    bool mid_line;
    bool wanted_has_ended;
};

static void print_piece(struct follower *follower, struct id_text name, struct slice piece)
{
    if (follower->json) {
        json_t *line = json_pack("{ss so}", "attempt", name.text, "text", bytes_json(piece));
        (void)json_dumpf(line, stdout, 0);
        putchar('\n');
        json_decref(line);
        return;
    }
    if (!follower->wanted && strcmp(follower->last_printed.text, name.text) != 0)
        printf("%s" LOG_HEADING, follower->mid_line ? "\n" : "", name.text);
    logs_write(stdout, piece);
    follower->last_printed = name;
    follower->mid_line = piece.data[piece.size - 1] != '\n';
}

static struct place *place_of(struct follower *follower, struct attempt_id id)
{
    VEC_EACH (place, &follower->running)
        if (attempt_id_equal(place->id, id))
            return place;
    vec_push(&follower->running, ((struct place){ .id = id }));
    return &follower->running.items[follower->running.count - 1];
}

/* An unfinished line waits, so that no heading splits it, nor any character in it. */
static struct slice whole_lines(struct slice news)
{
    const char *end = memrchr(news.data, '\n', news.size);
    size_t size = end ? (size_t)(end - news.data) + 1 : 0;
    return news.size - size > LONGEST_HELD_LINE ? news : (struct slice){ news.data, size };
}

static int print_news(struct follower *follower, const Pb__Attempt *attempt, struct err *err)
{
    struct id_text name = attempt_name(follower->job, attempt_id_of(attempt->id));
    if (follower->wanted && strcmp(follower->wanted, name.text) != 0)
        return 0;
    bool ended = attempt->state != PB__ATTEMPT__STATE__RUNNING;
    struct place *place = place_of(follower, attempt_id_of(attempt->id));
    struct buf news = { 0 };
    int rc =
        job_files_read_from(follower->session, follower->job, name.text, place->offset, &news, err);
    struct slice piece = ended ? buf_slice(&news) : whole_lines(buf_slice(&news));
    if (piece.size)
        print_piece(follower, name, piece);
    place->offset += piece.size;
    buf_free(&news);
    if (ended)
        vec_remove(&follower->running, place - follower->running.items, 1);
    follower->wanted_has_ended = ended && follower->wanted;
    return rc < 0 && err->kind != ERR_NOT_FOUND ? -1 : 0;
}

static int print_all_news(struct follower *follower, const Pb__Timeline *piece, struct err *err)
{
    for (size_t i = 0; i < piece->n_ended; i++)
        if (print_news(follower, piece->ended[i], err) < 0)
            return -1;
    for (size_t i = 0; i < piece->n_running; i++)
        if (print_news(follower, piece->running[i], err) < 0)
            return -1;
    return fflush(stdout) == 0 ? 0 : err_sys(err, errno, "write the log");
}

int logs_follow(struct session *session, const char *job, const char *attempt, bool json,
                struct err *err)
{
    struct follower follower = { .session = session, .job = job, .wanted = attempt, .json = json };
    if (session->client)
        rpc_client_set_patience(session->client, RPC_PATIENCE_MS); /* for a master that restarts */
    int rc = 0;
    uint64_t cursor = 0;
    for (bool over = false; !over;) {
        struct arena arena = { 0 };
        const Pb__Timeline *piece = job_files_timeline(session, job, cursor, &arena, err);
        rc = piece ? print_all_news(&follower, piece, err) : -1;
        over = rc < 0 || follower.wanted_has_ended || (piece->final && !piece->more);
        if (!over) {
            cursor = piece->cursor;
            if (!piece->more)
                sleep_ms(POLL_MS);
        }
        arena_free(&arena);
    }
    vec_free(&follower.running);
    return rc < 0 || !attempt || follower.wanted_has_ended
               ? rc
               : err_set(err, ERR_NOT_FOUND, "%s has ended without an attempt %s", job, attempt);
}
