#include "client/follow.h"

#include <stdio.h>

#include "base/clock.h"
#include "base/ids.h"
#include "base/job_status.h"
#include "base/text.h"
#include "client/explain.h"
#include "client/job_files.h"
#include "client/logs.h"
#include "client/report.h"
#include "storage/storage.h"

#define PROGRESS_PERIOD_MS 1000
#define EXPLAIN_WAIT_AFTER_MS 900
#define CLEANUP_PATIENCE_MS 3000
#define MASTER_PATIENCE_MS 30000
#define RETRY_PAUSE_MS 100

struct watcher {
    uint64_t printed_at, waiting_since, ended_at;
    int map_percent, reduce_percent;
    char explained[256];
};

static void tell_progress(struct watcher *watcher, const Pb__JobStatus *status, uint64_t now)
{
    if (!status->waiting_for) {
        watcher->waiting_since = now;
    } else if (now - watcher->waiting_since >= EXPLAIN_WAIT_AFTER_MS &&
               strncmp(watcher->explained, status->waiting_for, sizeof watcher->explained - 1) !=
                   0) {
        (void)snprintf(watcher->explained, sizeof watcher->explained, "%s", status->waiting_for);
        report_note("%s is waiting for %s", status->record->submission->job, status->waiting_for);
    }
    const Pb__JobReport *report = status->record->report;
    if (!report || now - watcher->printed_at < PROGRESS_PERIOD_MS)
        return;
    int map = (int)(100 * report->maps->progress), reduce = (int)(100 * report->reduces->progress);
    if (map != watcher->map_percent || reduce != watcher->reduce_percent) {
        (void)fprintf(stderr, " map %d%% reduce %d%%\n", map, reduce);
        watcher->map_percent = map;
        watcher->reduce_percent = reduce;
        watcher->printed_at = now;
    }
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

static const Pb__JobStatus *watch(struct session *session, const char *job, bool silent,
                                  struct err *err)
{
    Pb__GetJob request = PB__GET_JOB__INIT;
    request.job = (char *)job;
    request.wait = true;
    uint64_t heard_at = now_ms();
    struct watcher watcher = { .printed_at = heard_at, .waiting_since = heard_at };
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
        } else if (is_over(&watcher, status, now)) {
            status = message_clone(&session->arena, &status->base);
            arena_free(&arena);
            return status;
        } else {
            heard_at = now;
            request.seen_version = status->version;
            if (!silent)
                tell_progress(&watcher, status, now);
        }
    }
}

/* No AppMaster may have run, or the last may not have seen the staging place. */
static const Pb__JobStatus *tidy_up(const Pb__JobStatus *status)
{
    struct err ignored;
    if (status &&
        (status->record->state != PB__JOB_STATE__SUCCEEDED || status->record->epoch > 1)) {
        const char *staging = status->record->submission->staging;
        (void)storage_of(staging)->discard(staging, &ignored);
    }
    return status;
}

const Pb__JobStatus *await_job(struct session *session, const char *job, struct err *err)
{
    return tidy_up(watch(session, job, true, err));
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

int follow_job(struct session *session, const char *job, const struct follow_style *style,
               struct err *err)
{
    if (!style->quiet && session->master_source)
        (void)fprintf(stderr, "Running job: %s\n", job);
    const Pb__JobStatus *status = tidy_up(watch(session, job, style->quiet, err));
    if (!status)
        return err_wrap(err, "lost track of %s", job);
    const Pb__JobRecord *record = status->record;
    if (style->replayed && style->json)
        report_json(job_status_json(status));
    if (style->replayed)
        return tell_replay(session, record, attempt_id_of(style->replayed), err);
    bool succeeded = record->state == PB__JOB_STATE__SUCCEEDED;
    if (style->counters && record->report)
        report_counters(stderr, record->report->counters);
    if (succeeded)
        report_left_out(stderr, record->report);
    if (style->explain)
        explain_print(record);
    if (!succeeded || !style->quiet)
        tell_outcome(session, status);
    if (style->json)
        report_json(job_status_json(status));
    return !succeeded;
}
