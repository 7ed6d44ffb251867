#include "base/log.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/text.h"

static const char *log_component = "weft";
static enum log_level log_lowest = LOG_INFO;

void log_setup(const char *component, enum log_level lowest)
{
    log_component = component;
    log_lowest = lowest;
}

void log_event(enum log_level level, const char *format, ...)
{
    static const char *const level_names[] = { "INFO", "WARN", "ERROR" };
    if (level < log_lowest)
        return;

    char message[2048];
    va_list args;
    va_start(args, format);
    (void)vsnprintf(message, sizeof message, format, args);
    va_end(args);

    uint64_t ms = wall_clock_ms();
    time_t seconds = (time_t)(ms / 1000);
    struct tm utc;
    char stamp[32];
    (void)strftime(stamp, sizeof stamp, "%FT%T", gmtime_r(&seconds, &utc));

    struct buf line = { 0 };
    buf_printf(&line, "%s.%03uZ %s %s: ", stamp, (unsigned)(ms % 1000), level_names[level],
               log_component);
    text_append_printable(&line, slice_of(message));
    (void)fprintf(stderr, "%s\n", buf_text(&line));
    buf_free(&line);
}
