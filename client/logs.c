#include "client/logs.h"

#include <unistd.h>

#include "base/text.h"
#include "client/job_files.h"
#include "monitor/json_values.h"

void logs_write(FILE *out, struct slice log)
{
    struct buf safe = { 0 };
    if (isatty(fileno(out))) {
        text_append_lines(&safe, log, "");
        log = buf_slice(&safe);
    }
    (void)fwrite(log.data, 1, log.size, out);
    buf_free(&safe);
}

static void print_log(const char *attempt, const char *wanted, struct slice log,
                      struct log_target target)
{
    if (target.json) {
        (void)json_object_set_new(target.json, attempt, bytes_json(log));
        return;
    }
    FILE *out = target.file;
    bool headed = strcmp(attempt, wanted) != 0;
    if (headed)
        (void)fprintf(out, LOG_HEADING, attempt);
    logs_write(out, log);
    if (headed && log.size && log.data[log.size - 1] != '\n')
        (void)fputc('\n', out);
}

/* ..._1 must not stand for ..._10. */
static bool is_wanted(const char *attempt, const char *wanted)
{
    return text_ends_with(wanted, "_") ? text_starts_with(attempt, wanted)
                                       : strcmp(attempt, wanted) == 0;
}

static bool is_among(const char *name, char *const *names)
{
    while (*names && strcmp(*names, name) != 0)
        names++;
    return *names != NULL;
}

int logs_print(struct session *session, const Pb__JobRecord *record, const char *wanted,
               struct log_target out, struct err *err)
{
    const char *job = record->submission->job;
    char **names = job_files_list(session, job, err);
    if (!names)
        return -1;
    int count = 0;
    for (char **name = names; count >= 0 && *name; name++) {
        if (!is_wanted(*name, wanted))
            continue;
        struct buf log = { 0 };
        count = job_files_read(session, job, *name, &log, err) < 0 ? -1 : count + 1;
        print_log(*name, wanted, buf_slice(&log), out);
        buf_free(&log);
    }
    /* Of an attempt whose own process died, there is only the tail that its worker saved. */
    for (size_t i = 0; count >= 0 && record->report && i < record->report->n_failures; i++) {
        const Pb__Failure *failure = record->report->failures[i];
        if (failure->log_tail.len && is_wanted(failure->attempt, wanted) &&
            !is_among(failure->attempt, names)) {
            print_log(failure->attempt, wanted, slice_of_field(failure->log_tail), out);
            count++;
        }
    }
    return count;
}
