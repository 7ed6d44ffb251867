#include "client/hadoop/records.h"

#include <inttypes.h>
#include <regex.h>
#include <stdarg.h>

#include "base/clock.h"
#include "base/counters.h"
#include "base/text.h"
#include "client/report.h"

/* What mrjob, for one, takes for a level and a logger, anywhere in a line. */
#define LIKE_A_RECORD "[ \t][A-Z]+[ \t]+(\\[.*\\][ \t]+)?[^ \t\n]+([ \t]+\\(.*\\))?( - |: )"

void record_print(const char *level, const char *logger, const char *format, ...)
{
    char *message, stamp[32];
    va_list args;
    va_start(args, format);
    if (vasprintf(&message, format, args) < 0)
        abort();
    va_end(args);
    uint64_t now = wall_clock_ms();
    struct tm parts = { 0 };
    (void)localtime_r(&(time_t){ (time_t)(now / 1000) }, &parts);
    (void)strftime(stamp, sizeof stamp, "%Y-%m-%d %H:%M:%S", &parts);
    struct buf line = { 0 };
    text_append_printable(&line, slice_of(message));
    (void)fprintf(stderr, "%s,%03u %s %s: %s\n", stamp, (unsigned)(now % 1000), level, logger,
                  buf_text(&line));
    buf_free(&line);
    free(message);
}

/* A tab for the space after the logger reads the same to people, and is no record to a program. */
static void disguise_records(char *text)
{
    regex_t pattern;
    if (regcomp(&pattern, LIKE_A_RECORD, REG_EXTENDED | REG_NEWLINE) != 0)
        abort();
    for (regmatch_t match; regexec(&pattern, text, 1, &match, 0) == 0; text += match.rm_so)
        text[match.rm_eo - 1] = '\t';
    regfree(&pattern);
}

void record_continue(struct buf *lines)
{
    struct buf safe = { 0 };
    text_append_lines(&safe, buf_slice(lines), "");
    if (safe.size && safe.data[safe.size - 1] != '\n')
        buf_append_byte(&safe, '\n');
    disguise_records(buf_text(&safe));
    (void)fputs(buf_text(&safe), stderr);
    buf_free(&safe);
    buf_free(lines);
}

void record_add_counters(struct buf *out, const Pb__Counters *counters)
{
    struct arena arena = { 0 };
    size_t count, kept = 0;
    struct named_counter *list = counters_list(counters, &arena, &count);
    for (size_t i = 0; i < count; i++) {
        if (list[i].value >= 0)
            list[kept++] = list[i];
        else
            record_print("WARN", "mapreduce.Counters",
                         "%s / %s is %" PRId64 ", and left out below for being negative",
                         list[i].group, list[i].name, list[i].value);
    }
    report_add_counters(out, list, kept);
    arena_free(&arena);
}
