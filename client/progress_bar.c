/* map  42% [========>           ] 27/64 tasks  182 MB/s  41 s left */
#include <inttypes.h>
#include <math.h>
#include <unistd.h>

#include "base/counters.h"
#include "base/text.h"
#include "client/progress.h"
#include "client/terminal.h"

#define FIRST_DRAWN_AFTER_MS 400 /* a short job shows nothing */
#define REDRAW_PERIOD_MS 100
#define LEAST_PACE_SPAN_MS 400
#define PACE_WINDOW_MS 10000
#define LEAST_CELLS 8
#define MOST_CELLS 30
#define ROOM_FOR_FIGURES 48 /* kept free, so that the bar does not change its length */

#define ERASE_REST "\x1b[J" /* not only of the line, which a resize may have wrapped */
#define GREEN "\x1b[32m"
#define PLAIN "\x1b[0m"

struct sample {
    uint64_t at;
    double share;
};

struct bar {
    uint64_t drawn_at;
    char phase[64];
    struct sample older, newer; /* pace is measured from `older`: one or two windows ago */
};

/* The share of the phase that is done in a second, or 0 if that is not known. */
static double measure_pace(struct bar *bar, const char *phase, struct sample latest)
{
    if (strcmp(bar->phase, phase) != 0 || latest.share < bar->newer.share) {
        (void)snprintf(bar->phase, sizeof bar->phase, "%s", phase);
        bar->older = bar->newer = latest;
    } else if (latest.at - bar->newer.at >= PACE_WINDOW_MS && latest.share > bar->newer.share) {
        bar->older = bar->newer;
        bar->newer = latest;
    }
    uint64_t span_ms = latest.at - bar->older.at;
    return span_ms < LEAST_PACE_SPAN_MS
               ? 0
               : (latest.share - bar->older.share) * 1000 / (double)span_ms;
}

static void append_throughput(struct buf *out, double per_second)
{
    static const char *const units[] = { "B", "kB", "MB", "GB", "TB" };
    size_t unit = 0;
    for (; per_second >= 999.5 && unit + 1 < COUNT_OF(units); unit++)
        per_second /= 1000;
    buf_printf(out, "  %.*f %s/s", unit && per_second < 9.95, per_second, units[unit]);
}

static void append_time_left(struct buf *out, double seconds)
{
    if (seconds < 100)
        buf_printf(out, "  %.0f s left", ceil(seconds));
    else if (seconds < 100 * 60)
        buf_printf(out, "  %.0f min left", seconds / 60);
    else if (seconds < 1000 * 3600)
        buf_printf(out, "  %.1f h left", seconds / 3600);
}

static void append_fitting(struct buf *out, const char *text, size_t columns)
{
    buf_append(out, (struct slice){ text, text_fitting(text, columns) });
}

static void append_cells(struct buf *out, size_t cells, double share)
{
    bool color = terminal_has_color(STDERR_FILENO);
    size_t filled = (size_t)(share * (double)cells);
    buf_printf(out, " [%s", color ? GREEN : "");
    for (size_t i = 0; i < cells; i++)
        buf_append_byte(out, (char)(i < filled ? '=' : i == filled ? '>' : ' '));
    buf_printf(out, "%s]", color ? PLAIN : "");
}

/* On a narrow terminal the cells go first, then the counts of tasks. */
static void append_phase(struct buf *out, struct progress *progress, const Pb__JobRecord *record,
                         size_t columns)
{
    const Pb__JobReport *report = record->report;
    bool mapping = report->maps->done < report->maps->tasks || !report->reduces->tasks;
    const Pb__PhaseReport *phase = mapping ? report->maps : report->reduces;
    double share = fmin(fmax(phase->progress, 0), 1);

    struct buf head = { 0 }, tasks = { 0 }, pace = { 0 };
    if (record->step)
        buf_printf(&head, "step %u.%u ", record->step->index + 1, record->step->round + 1);
    buf_printf(&head, "%s", mapping ? "map" : "reduce");
    double per_second =
        measure_pace(progress->state, buf_text(&head), (struct sample){ progress->now, share });
    buf_printf(&head, " %3d%%", (int)(100 * share));

    buf_printf(&tasks, " %u/%u tasks", phase->done, phase->tasks);
    int64_t failed = counter_value(report->counters, COUNTER_FAILED_MAPS) +
                     counter_value(report->counters, COUNTER_FAILED_REDUCES);
    if (failed)
        buf_printf(&tasks, ", %" PRId64 " failed", failed);
    if (per_second > 0 && phase->bytes)
        append_throughput(&pace, per_second * (double)phase->bytes);
    if (per_second > 0)
        append_time_left(&pace, (1 - share) / per_second);

    size_t figures = tasks.size + pace.size;
    size_t taken = head.size + strlen(" []") + max_u64(figures, ROOM_FOR_FIGURES);
    if (taken + LEAST_CELLS <= columns) {
        append_cells(&head, min_u64(columns - taken, MOST_CELLS), share);
        buf_printf(out, "%s%s%s", buf_text(&head), buf_text(&tasks), buf_text(&pace));
    } else {
        buf_printf(&head, "%s%s", head.size + figures <= columns ? buf_text(&tasks) : "",
                   buf_text(&pace));
        append_fitting(out, buf_text(&head), columns);
    }
    buf_free(&head);
    buf_free(&tasks);
    buf_free(&pace);
}

static void append_line(struct buf *out, struct progress *progress, const Pb__JobRecord *record,
                        size_t columns)
{
    struct buf words = { 0 };
    if (progress->waiting_for) {
        buf_printf(&words, "waiting for ");
        text_append_printable(&words, slice_of(progress->waiting_for));
    } else if (record->state == PB__JOB_STATE__COMMITTING) {
        buf_printf(&words, "publishing the output");
    } else if (record->state != PB__JOB_STATE__QUEUED && record->state != PB__JOB_STATE__RUNNING) {
        buf_printf(&words, "stopping");
    } else if (!record->report) {
        buf_printf(&words, "starting");
    } else {
        append_phase(out, progress, record, columns);
    }
    append_fitting(out, buf_text(&words), columns);
    buf_free(&words);
}

/* The cursor is left at the start of the line, so that an echoed ^C cannot wrap it. */
static void draw(struct progress *progress, const Pb__JobStatus *status)
{
    struct bar *bar = progress->state;
    struct buf line = { 0 };
    append_line(&line, progress, status->record, terminal_columns(STDERR_FILENO) - 1);
    if (progress->now - progress->began_at >= FIRST_DRAWN_AFTER_MS &&
        progress->now - bar->drawn_at >= REDRAW_PERIOD_MS && terminal_is_ours(STDERR_FILENO)) {
        (void)fprintf(stderr, "\r%s" ERASE_REST "\r", buf_text(&line));
        bar->drawn_at = progress->now;
    }
    buf_free(&line);
}

static void erase(struct progress *progress, const Pb__JobStatus *status)
{
    (void)status;
    const struct bar *bar = progress->state;
    if (bar->drawn_at && terminal_is_ours(STDERR_FILENO))
        (void)fputs("\r" ERASE_REST, stderr);
}

const struct progress_style progress_bar = {
    .state_size = sizeof(struct bar),
    .begin = progress_announce,
    .update = draw,
    .end = erase,
};
