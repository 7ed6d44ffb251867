#include "client/report.h"

#include <inttypes.h>
#include <stdarg.h>

#include "base/message.h"
#include "base/text.h"
#include "client/terminal.h"

#define TAIL_LINES 20
#define OTHER_CAUSES_SHOWN 3

static char *format_printable(const char *format, va_list args)
{
    char *raw;
    if (vasprintf(&raw, format, args) < 0)
        abort();
    struct buf safe = { 0 };
    text_append_printable(&safe, slice_of(raw));
    free(raw);
    return buf_text(&safe);
}

static void (*print_note)(const char *text);

void report_divert_notes(void (*print)(const char *text))
{
    print_note = print;
}

void report_note(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = format_printable(format, args);
    va_end(args);
    if (print_note)
        print_note(text);
    else
        (void)fprintf(stderr, "weft: %s\n", text);
    free(text);
}

void report_text(FILE *out, struct buf *text)
{
    struct buf safe = { 0 };
    text_append_lines(&safe, buf_slice(text), "");
    (void)fputs(buf_text(&safe), out);
    buf_free(&safe);
    buf_free(text);
}

void report_add_counters(struct buf *text, const struct named_counter *list, size_t count)
{
    buf_printf(text, "Counters: %zu\n", count);
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || strcmp(list[i].group, list[i - 1].group) != 0)
            buf_printf(text, "\t%s\n", list[i].group);
        buf_printf(text, "\t\t%s=%" PRId64 "\n", list[i].name, list[i].value);
    }
}

void report_counters(FILE *out, const Pb__Counters *counters)
{
    struct arena arena = { 0 };
    size_t count;
    const struct named_counter *list = counters_list(counters, &arena, &count);
    struct buf text = { 0 };
    report_add_counters(&text, list, count);
    report_text(out, &text);
    arena_free(&arena);
}

static bool is_cause_of(const Pb__JobRecord *record, const Pb__Failure *failure)
{
    return record->cause && text_ends_with(record->cause, failure->cause);
}

const Pb__Failure *report_fatal_failure(const Pb__JobRecord *record)
{
    size_t i = record->report->n_failures - 1;
    while (i && !is_cause_of(record, record->report->failures[i]))
        i--;
    return record->report->failures[i];
}

static struct slice last_lines(struct slice text, size_t count)
{
    size_t start = text.size;
    for (; start && (start == text.size || text.data[start - 1] != '\n' || --count); start--)
        ;
    return slice_from(text, start);
}

void report_add_failure(struct buf *text, const Pb__Failure *failure, size_t log_lines)
{
    buf_printf(text, "%s\n  attempt: %s", failure->cause, failure->attempt);
    if (failure->count > 1)
        buf_printf(text, ", the first of %u that failed this way", failure->count);
    buf_printf(text, "\n  worker:  %s\n", failure->worker);
    if (failure->input)
        buf_printf(text, "  input:   %s\n", failure->input);
    if (!log_lines || !failure->log_tail.len)
        return;
    buf_printf(text, "  stderr:\n");
    text_append_lines(text, last_lines(slice_of_field(failure->log_tail), log_lines), "    ");
    if (text->data[text->size - 1] != '\n')
        buf_append_byte(text, '\n');
}

static void describe_failed_job(struct buf *text, const Pb__JobRecord *record, bool with_log_tails)
{
    size_t count = record->report ? record->report->n_failures : 0;
    const Pb__Failure *fatal = count ? report_fatal_failure(record) : NULL;
    if (fatal && is_cause_of(record, fatal))
        report_add_failure(text, fatal, with_log_tails ? TAIL_LINES : 0);
    else
        buf_printf(text, "%s\n", record->cause ? record->cause : "the cause is unknown");
    for (size_t i = 0, shown = 0; i < count && shown < OTHER_CAUSES_SHOWN; i++) {
        if (is_cause_of(record, record->report->failures[i]))
            continue;
        buf_printf(text, "Another failure: ");
        report_add_failure(text, record->report->failures[i], 0);
        shown++;
    }
}

void report_outcome(FILE *out, const Pb__JobRecord *record, bool with_log_tails)
{
    const Pb__Submission *submission = record->submission;
    struct buf text = { 0 };
    if (record->state == PB__JOB_STATE__SUCCEEDED) {
        buf_printf(&text, "%s succeeded in %.2f s: %s\n", submission->job,
                   (double)(record->ended_ms - record->submitted_ms) / 1000, submission->output);
    } else {
        buf_printf(&text, "weft: %s %s: ", submission->job,
                   record->state == PB__JOB_STATE__KILLED ? "was killed" : "failed");
        if (record->step)
            buf_printf(&text, "step %u, round %u: ", record->step->index + 1,
                       record->step->round + 1);
        describe_failed_job(&text, record, with_log_tails);
    }
    report_text(out, &text);
}

void report_left_out(FILE *out, const Pb__JobReport *report)
{
    struct buf text = { 0 };
    for (size_t i = 0; report && i < report->n_left_out; i++) {
        const Pb__Failure *failure = report->left_out[i];
        buf_printf(&text, "weft: the output leaves out %s, which failed: %s\n",
                   failure->input ? failure->input : failure->attempt, failure->cause);
    }
    report_text(out, &text);
}

void report_next_steps(FILE *out, const Pb__JobRecord *record, const char *flags)
{
    const Pb__Failure *failure = report_fatal_failure(record);
    const char *job = record->submission->job;
    struct buf text = { 0 };
    if (failure->log_tail.len)
        buf_printf(&text, "Whole log:     weft job logs %s %s%s\n", job, failure->attempt, flags);
    if (!record->step)
        buf_printf(&text, "Rerun it here: weft job replay %s %s%s\n", job, failure->attempt, flags);
    report_text(out, &text);
}

void report_json(json_t *json)
{
    (void)json_dumpf(json, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(4));
    putchar('\n');
    json_decref(json);
}

void table_add(struct table *table, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *cell = format_printable(format, args);
    va_end(args);
    for (char *tab = strchr(cell, '\t'); tab; tab = strchr(tab, '\t'))
        *tab = ' ';
    vec_push(&table->cells, cell);
}

void table_print(struct table *table)
{
    size_t *widths = xcalloc(table->columns, sizeof *widths);
    for (size_t i = 0; i < table->cells.count; i++)
        widths[i % table->columns] =
            max_u64(widths[i % table->columns], text_columns(table->cells.items[i]));
    for (size_t i = 0; i < table->cells.count; i++) {
        char *cell = table->cells.items[i];
        if ((i + 1) % table->columns)
            printf("%s%*s  ", cell, (int)(widths[i % table->columns] - text_columns(cell)), "");
        else
            puts(cell);
        free(cell);
    }
    free(widths);
    vec_free(&table->cells);
}
