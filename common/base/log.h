/* Daemon logs: one line an event on stderr, as "TIME LEVEL component: message". */
#pragma once

#include "base/err.h"

enum log_level {
    LOG_INFO,
    LOG_WARN,
    LOG_ERROR,
};

/* Call before starting threads. Events below `lowest` are dropped. */
void log_setup(const char *component, enum log_level lowest);
void log_event(enum log_level level, const char *format, ...) PRINTF_LIKE(2);

#define log_info(...) log_event(LOG_INFO, __VA_ARGS__)
#define log_warn(...) log_event(LOG_WARN, __VA_ARGS__)
#define log_error(...) log_event(LOG_ERROR, __VA_ARGS__)
