#include "worker/task/streaming/reporter.h"

#include <stdio.h>

#include "base/clock.h"
#include "base/text.h"
#include "monitor/trace.h"
#include "streaming/classes.h"

#define STATUS_PERIOD_MS 1000
#define MOST_REPORT_BYTES (64 * KIB)

/* "group,name,amount" */
static bool count(struct reporter *reporter, char *text)
{
    text = text_trim(text);
    const char *first = strchr(text, ','), *second = first ? strchr(first + 1, ',') : NULL;
    int64_t amount;
    if (!second || !class_parse_long(slice_of(second + 1), &amount))
        return false;
    const char *group = strsep(&text, ","), *name = strsep(&text, ",");
    struct err err;
    if (counters_add_named(&reporter->counters, group, name, amount, &err) < 0 &&
        !reporter->dropped++)
        buf_printf(&reporter->log, "weft: %s\n", err.text);
    return true;
}

static void log_status(struct reporter *reporter)
{
    buf_append(&reporter->log, buf_slice(&reporter->status));
    reporter->status.size = 0;
    reporter->status_logged_at = now_ms();
}

/* Some commands report for each record, so the log gets one status a second, and the last. */
static void take_status(struct reporter *reporter, const char *text)
{
    trace_set_status(text);
    reporter->status.size = 0;
    buf_printf(&reporter->status, "status: %s\n", text);
    if (now_ms() - reporter->status_logged_at >= STATUS_PERIOD_MS)
        log_status(reporter);
}

/* A report that makes no sense is logged. */
static void act_on_line(struct reporter *reporter)
{
    char *line = buf_text(&reporter->line);
    char *kind = text_starts_with(line, reporter->prefix) ? line + strlen(reporter->prefix) : "";
    if (text_starts_with(kind, "status:"))
        take_status(reporter, text_trim(kind + strlen("status:")));
    else if (!(text_starts_with(kind, "counter:") && count(reporter, kind + strlen("counter:"))))
        buf_printf(&reporter->log, "%s\n", line);
    reporter->line.size = 0;
}

static bool may_be_report(const struct reporter *reporter)
{
    size_t size = min_u64(reporter->line.size, strlen(reporter->prefix));
    return reporter->line.size <= MOST_REPORT_BYTES &&
           memcmp(buf_slice(&reporter->line).data, reporter->prefix, size) == 0;
}

/* `piece` has no line end, except perhaps its last byte. */
static void take_piece(struct reporter *reporter, struct slice piece, bool ends_line)
{
    if (reporter->state == REPORTER_AFTER_CR) {
        reporter->state = REPORTER_UNSURE;
        if (piece.data[0] == '\n')
            return;
    }
    if (reporter->state == REPORTER_UNSURE) {
        struct slice text = { piece.data, piece.size - ends_line };
        buf_append(&reporter->line, text);
        piece = slice_from(piece, text.size);
        if (!may_be_report(reporter)) {
            buf_append(&reporter->log, buf_slice(&reporter->line));
            reporter->line.size = 0;
            reporter->state = REPORTER_LOGGING;
        } else if (ends_line && reporter->line.size) {
            act_on_line(reporter);
            reporter->state = piece.data[0] == '\r' ? REPORTER_AFTER_CR : REPORTER_UNSURE;
            return;
        }
    }
    buf_append(&reporter->log, piece);
    if (ends_line)
        reporter->state = REPORTER_UNSURE;
}

void reporter_take(struct reporter *reporter, struct slice bytes)
{
    while (bytes.size) {
        size_t size = 0;
        bool ends_line = false;
        for (; size < bytes.size && !ends_line; size++)
            ends_line = bytes.data[size] == '\n' || bytes.data[size] == '\r';
        take_piece(reporter, (struct slice){ bytes.data, size }, ends_line);
        bytes = slice_from(bytes, size);
    }
    if (reporter->log.size)
        (void)fwrite(reporter->log.data, 1, reporter->log.size, stderr);
    reporter->log.size = 0;
}

void reporter_end_line(struct reporter *reporter)
{
    if (reporter->line.size || reporter->state != REPORTER_UNSURE)
        reporter_take(reporter, slice_of("\n"));
    log_status(reporter);
    reporter_take(reporter, SLICE_EMPTY);
}

void reporter_free(struct reporter *reporter)
{
    counters_free(&reporter->counters);
    buf_free(&reporter->line);
    buf_free(&reporter->log);
    buf_free(&reporter->status);
}
