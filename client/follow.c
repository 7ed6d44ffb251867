#include "client/follow.h"

#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/ids.h"
#include "base/job_status.h"
#include "base/text.h"
#include "client/explain.h"
#include "client/job_files.h"
#include "client/logs.h"
#include "client/report.h"
#include "client/report_file.h"
#include "client/staging_place.h"
#include "client/terminal.h"
#include "monitor/status_json.h"

#define EXPLAIN_WAIT_AFTER_MS 900
#define CLEANUP_PATIENCE_MS 3000
#define MASTER_PATIENCE_MS 30000
#define RETRY_PAUSE_MS 100

struct watcher {
    const struct progress_style *style;
    struct progress progress;
    uint64_t waiting_since, ended_at;
};

static void tell_progress(struct watcher *watcher, const Pb__JobStatus *status, uint64_t now)
{
    if (!status->waiting_for)
        watcher->waiting_since = now;
    watcher->progress.now = now;
    watcher->progress.waiting_for =
        now - watcher->waiting_since >= EXPLAIN_WAIT_AFTER_MS ? status->waiting_for : NULL;
    if (watcher->style->update)
        watcher->style->update(&watcher->progress, status);
}

/* A job that did not succeed is over when its processes and scratch files are gone too. */
static bool is_over(struct watcher *watcher, const Pb__JobStatus *status, uint64_t now)
{
    Pb__JobState state = status->record->state;
    if (!job_state_is_final(state))
        return false;
    watcher->ended_at = watcher->ended_at ? watcher->ended_at : now;
    return state == PB__JOB_STATE__SUCCEEDED ||
           !(status->containers || status->workers_with_files) ||
           now - watcher->ended_at > CLEANUP_PATIENCE_MS;
}

static const Pb__JobStatus *await_end(struct watcher *watcher, struct err *err)
{
    struct session *session = watcher->progress.session;
    Pb__GetJob request = PB__GET_JOB__INIT;
    request.job = (char *)watcher->progress.job;
    request.wait = true;
    uint64_t heard_at = now_ms();
    for (struct arena arena = { 0 };; arena_free(&arena)) {
        const Pb__JobStatus *status =
            session_call(session, &request.base, &pb__job_status__descriptor, &arena, err);
        uint64_t now = now_ms();
        if (!status) {
            /* The master has answered before, so a real one may only be restarting. */
            if (err->kind != ERR_NETWORK || !session->master_source ||
                now - heard_at > MASTER_PATIENCE_MS) {
                arena_free(&arena);
                return NULL;
            }
            sleep_ms(RETRY_PAUSE_MS);
        } else if (is_over(watcher, status, now)) {
            status = message_clone(&session->arena, &status->base);
            arena_free(&arena);
            return status;
        } else {
            heard_at = now;
            request.seen_version = status->version;
            tell_progress(watcher, status, now);
        }
    }
}

/* No AppMaster may have run, or the last may not have seen the staging place. */
static const Pb__JobStatus *tidy_up(const struct session *session, const Pb__JobStatus *status)
{
    const Pb__JobRecord *record = status ? status->record : NULL;
    if (record && (record->state != PB__JOB_STATE__SUCCEEDED || record->epoch > 1 ||
                   staging_place_is_lent(record->submission)))
        staging_place_discard(session, record->submission);
    return status;
}

static const Pb__JobStatus *watch(struct session *session, const char *job,
                                  const struct progress_style *style, struct err *err)
{
    uint64_t now = now_ms();
    struct watcher watcher = {
        .style = style,
        .progress = { .session = session, .job = job, .began_at = now, .now = now,
                      .state = arena_array(&session->arena, char, style->state_size), },
        .waiting_since = now,
    };
    if (style->begin)
        style->begin(&watcher.progress);
    const Pb__JobStatus *status = tidy_up(session, await_end(&watcher, err));
    if (style->end)
        style->end(&watcher.progress, status);
    return status;
}

const Pb__JobStatus *await_job(struct session *session, const char *job, struct err *err)
{
    return watch(session, job, &progress_quiet, err);
}

/* What another command needs in order to reach the same master, if the environment does not say. */
static const char *session_flags(struct session *session)
{
    if (!session->master_source || strcmp(session->master_source, "WEFT_MASTER") == 0)
        return "";
    struct buf flags = { 0 };
    const char *words[] = { "--master", session->master, "--secret-file", session->secret_file };
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        buf_append_byte(&flags, ' ');
        text_append_shell_word(&flags, words[i]);
    }
    const char *text = arena_strdup(&session->arena, buf_text(&flags));
    buf_free(&flags);
    return text;
}

static void tell_outcome(struct session *session, const Pb__JobStatus *status)
{
    const Pb__JobRecord *record = status->record;
    explain_briefly(record);
    report_outcome(stderr, record, true);
    if (record->state != PB__JOB_STATE__FAILED || !record->report || !record->report->n_failures)
        return;
    struct err err;
    if (!session->master_source && job_files_record_failure(session, status, &err) < 0)
        report_note("could not keep a record of the failure: %s", err.text);
    else
        report_next_steps(stderr, record, session_flags(session));
}

static int tell_replay(struct session *session, const Pb__JobRecord *record, struct attempt_id id,
                       struct err *err)
{
    const char *job = record->submission->job;
    id.number = 0;
    if (logs_print(session, record, attempt_name(job, id).text,
                   (struct log_target){ .file = stderr }, err) < 0)
        return -1;
    if (record->state == PB__JOB_STATE__SUCCEEDED)
        report_note("the task succeeded this time");
    else
        report_outcome(stderr, record, false);
    return record->state != PB__JOB_STATE__SUCCEEDED;
}

static const struct progress_style *choose_progress(const struct follow_style *style)
{
    if (style->quiet)
        return &progress_quiet;
    if (style->progress)
        return style->progress;
    return terminal_can_redraw(STDERR_FILENO) ? &progress_bar : &progress_lines;
}

int follow_job(struct session *session, const char *job, const struct follow_style *style,
               struct err *err)
{
    const struct progress_style *progress = choose_progress(style);
    const Pb__JobStatus *status = watch(session, job, progress, err);
    if (!status)
        return err_wrap(err, "lost track of %s", job);
    const Pb__JobRecord *record = status->record;
    if (style->replayed && style->json)
        report_json(job_status_json(status));
    if (style->replayed)
        return tell_replay(session, record, attempt_id_of(style->replayed), err);
    bool succeeded = record->state == PB__JOB_STATE__SUCCEEDED;
    if (style->counters && record->report && !progress->tells_outcome)
        report_counters(stderr, record->report->counters);
    if (succeeded && !progress->tells_outcome)
        report_left_out(stderr, record->report);
    if (style->explain)
        explain_print(record);
    if ((!succeeded || !style->quiet) && !progress->tells_outcome)
        tell_outcome(session, status);
    if (style->json)
        report_json(job_status_json(status));
    if (style->report_file && report_file_write(style->report_file, session, status, err) < 0)
        return -1;
    return !succeeded;
}
