/* A job's attempts: those that have ended in a file, in that order, and the running ones in memory.
 * A cursor is an offset in the file. */
#include <inttypes.h>

#include "base/job_status.h"
#include "base/log.h"
#include "engine/message_log.h"
#include "master/shell.h"
#include "monitor/job_json.h"

#define ATTEMPTS_IN_A_PAGE 4500
#define BYTES_IN_A_PAGE (4 * MIB)
#define MOST_ENTRY_BYTES (2 * RPC_MAX_REQUEST_BYTES)
/* Far more than an AppMaster sends at once. Each may cost a file and a line of the master's log. */
#define MOST_ENDED_AT_ONCE 5000

/* Moves `cursor` past the entry. Returns NULL where there is no whole one. */
static Pb__Attempts *read_entry(const struct master *master, const char *job, uint64_t *cursor,
                                struct arena *arena)
{
    struct buf entry = { 0 };
    trail_read(master, job, TIMELINE_FILE, *cursor, MESSAGE_LOG_HEADER_SIZE, &entry);
    uint64_t size = entry.size == MESSAGE_LOG_HEADER_SIZE ? message_log_entry_size(entry.data) : 0;
    entry.size = 0;
    if (size && size <= MOST_ENTRY_BYTES)
        trail_read(master, job, TIMELINE_FILE, *cursor, size, &entry);
    struct slice rest = buf_slice(&entry);
    Pb__Attempts *attempts = message_log_next(&rest, &pb__attempts__descriptor, arena);
    *cursor += attempts ? size : 0;
    buf_free(&entry);
    return attempts;
}

void timeline_recover(const struct master *master, struct trail *trail)
{
    for (const Pb__Attempts *entry;
         (entry = read_entry(master, trail->job.text, &trail->timeline_size, &trail->arena));
         arena_free(&trail->arena)) {
        trail->epoch = entry->epoch;
        trail->ended = entry->first + entry->n_ended;
    }
}

static void note_ending(struct master *master, struct trail *trail, Pb__Attempt *attempt)
{
    struct id_text name = attempt_name(trail->job.text, attempt_id_of(attempt->id));
    if (attempt->log_tail.len)
        log_complete(master, trail, name.text, slice_of_field(attempt->log_tail));
    attempt->has_log_tail = false;
    tally_attempt(&master->tally, attempt);
    if (attempt->state != PB__ATTEMPT__STATE__SUCCEEDED)
        log_event(attempt->state == PB__ATTEMPT__STATE__FAILED ? LOG_WARN : LOG_INFO,
                  "%s: %s is %s on %s: %s", trail->job.text, name.text,
                  attempt_state_name(attempt->state), attempt->worker,
                  attempt->cause ? attempt->cause : "");
}

static void append(struct master *master, struct trail *trail, Pb__Attempt **ended, size_t count)
{
    if (!count)
        return;
    Pb__Attempts entry = PB__ATTEMPTS__INIT;
    entry.epoch = trail->epoch;
    entry.first = trail->ended;
    entry.ended = ended;
    entry.n_ended = count;
    for (size_t i = 0; i < count; i++)
        note_ending(master, trail, ended[i]);
    struct buf bytes = { 0 };
    struct err err;
    message_log_add(&bytes, &entry.base);
    if (trail_write(master, trail, TIMELINE_FILE, trail->timeline_size, buf_slice(&bytes), true,
                    &err) == 0)
        trail->timeline_size += bytes.size;
    else
        log_warn("%s: %zu attempts are left out of its timeline: %s", trail->job.text, count,
                 err.text);
    trail->ended += count;
    buf_free(&bytes);
}

void timeline_interrupt(struct master *master, struct trail *trail)
{
    const Pb__Attempts *news = trail ? trail->news : NULL;
    if (!news)
        return;
    for (size_t i = 0; i < news->n_running; i++) {
        news->running[i]->state = PB__ATTEMPT__STATE__KILLED;
        news->running[i]->cause = "its AppMaster was lost";
    }
    append(master, trail, news->running, news->n_running);
    trail->news = NULL;
    arena_free(&trail->arena);
}

static void move_to_own_clock(Pb__Attempt **attempts, size_t count, uint64_t offset)
{
    for (size_t i = 0; i < count; i++) {
        attempts[i]->start_ms += offset;
        attempts[i]->end_ms += offset;
    }
}

void timeline_take(struct master *master, const struct cluster_job *job, const Pb__Attempts *news)
{
    struct err replaced;
    if (!news || news->n_ended > MOST_ENDED_AT_ONCE ||
        cluster_check_app_master(job, news->epoch, &replaced) < 0)
        return;
    struct trail *trail = trail_of(master, job->id.text);
    if (trail->epoch != news->epoch) {
        timeline_interrupt(master, trail);
        trail->epoch = news->epoch;
        trail->ended = trail->sent_ms = 0;
    }
    if (news->sent_ms < trail->sent_ms || news->first + news->n_ended < trail->ended)
        return;
    /* Fixed once, so that attempts that followed each other are never shown to overlap. */
    if (!trail->sent_ms)
        trail->clock_offset = master_now_ms(master) - news->sent_ms;
    trail->sent_ms = news->sent_ms;
    trail->ended = max_u64(trail->ended, news->first);

    arena_free(&trail->arena);
    Pb__Attempts kept = *news;
    /* It may not yet know of containers that have just ended. */
    kept.n_running = min_u64(kept.n_running, job->containers.count + MOST_ENDED_AT_ONCE);
    Pb__Attempts *own = trail->news = message_clone(&trail->arena, &kept.base);
    move_to_own_clock(own->ended, own->n_ended, trail->clock_offset);
    move_to_own_clock(own->running, own->n_running, trail->clock_offset);
    size_t known = trail->ended - own->first;
    if (known < own->n_ended)
        append(master, trail, own->ended + known, own->n_ended - known);
}

static bool starts_an_entry(const struct master *master, const char *job, uint64_t cursor)
{
    struct arena arena = { 0 };
    uint64_t at = 0;
    while (at < cursor && read_entry(master, job, &at, &arena))
        arena_free(&arena);
    arena_free(&arena);
    return at == cursor;
}

Pb__Timeline *timeline_read(const struct master *master, const Pb__JobRecord *record,
                            uint64_t cursor, struct arena *arena, struct err *err)
{
    const char *job = record->submission->job;
    const struct trail *trail = trail_find(master, job);
    uint64_t size = trail ? trail->timeline_size : history_file_size(master, job, TIMELINE_FILE);
    Pb__Timeline *page = message_new(arena, &pb__timeline__descriptor);
    page->now_ms = master_now_ms(master);
    page->cursor = cursor;
    for (const Pb__Attempts *entry; !page->more && page->cursor < size &&
                                    (entry = read_entry(master, job, &page->cursor, arena));) {
        for (size_t i = 0; i < entry->n_ended; i++)
            message_append(arena, page, ended, entry->ended[i]);
        page->more = page->cursor < size && (page->n_ended >= ATTEMPTS_IN_A_PAGE ||
                                             page->cursor - cursor >= BYTES_IN_A_PAGE);
    }
    /* A power cut can leave the file's end torn, which is no fault of the cursor. */
    if (page->cursor == cursor && cursor != size && !starts_an_entry(master, job, cursor)) {
        err_format(err, ERR_INVALID, "%" PRIu64 " is no cursor of %s; start again from 0", cursor,
                   job);
        return NULL;
    }
    page->final = !page->more && job_state_is_final(record->state);
    if (!page->more && trail && trail->news) {
        page->running = trail->news->running;
        page->n_running = trail->news->n_running;
    }
    return page;
}

void on_save_attempts(struct rpc_call *call)
{
    const Pb__SaveAttempts *request = call->request;
    const struct cluster_job *job = job_for(call, request->job);
    if (!job)
        return;
    timeline_take(call->owner, job, request->attempts);
    rpc_reply(call, NULL);
}

void on_get_timeline(struct rpc_call *call)
{
    const Pb__GetTimeline *request = call->request;
    const struct cluster_job *job = job_for(call, request->job);
    if (!job)
        return;
    struct err err;
    const Pb__Timeline *page =
        timeline_read(call->owner, job->record, request->cursor, &call->arena, &err);
    if (page)
        rpc_reply(call, &page->base);
    else
        rpc_fail(call, &err);
}
