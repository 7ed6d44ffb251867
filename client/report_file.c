#include "client/report_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/ids.h"
#include "base/job_status.h"
#include "client/job_files.h"
#include "monitor/explanation.h"
#include "monitor/job_json.h"
#include "monitor/json_values.h"
#include "monitor/status_json.h"
#include "storage/history.h"
#include "web/report.h"

#define MOST_LOGS 200
#define LOG_TAIL_BYTES (64 * KIB)

/* With its FILE forgotten, --report takes the next word, which may be the job's input. */
static bool may_replace(const char *path)
{
    const char *extension = strrchr(path_name(path), '.');
    if (extension && (strcasecmp(extension, ".html") == 0 || strcasecmp(extension, ".htm") == 0))
        return true;
    struct buf start = { 0 };
    struct err unreadable;
    bool is_report = file_read_piece(path, 0, KIB, &start, &unreadable) == 0 &&
                     slice_starts_with(buf_slice(&start), WEB_REPORT_START);
    buf_free(&start);
    return is_report;
}

int report_file_check(const char *path, struct err *err)
{
    if (*path == '-')
        return err_set(
            err, ERR_INVALID,
            "--report needs a file's name, not '%s'; give one such as report.html, or /dev/stdout",
            path);
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd >= 0) {
        (void)close(fd);
        (void)unlink(path);
        return 0;
    }
    struct stat file;
    if (errno != EEXIST || stat(path, &file) < 0 || access(path, W_OK) < 0)
        return err_sys(err, errno, "--report: cannot write %s", path);
    if (S_ISDIR(file.st_mode))
        return err_set(err, ERR_INVALID, "--report: %s is a directory; name a file", path);
    if (S_ISREG(file.st_mode) && file.st_size && !may_replace(path))
        return err_set(err, ERR_INVALID,
                       "--report would replace %s, which is not a page; name a file such as "
                       "report.html",
                       path);
    return 0;
}

struct writer {
    struct session *session;
    const char *job;
    struct buf page;
    VEC(struct id_text) failed; /* the attempts whose logs are wanted most, in that order */
};

/* Piece by piece, as a tree of JSON values is many times the size of its text. */
static int add_piece(void *context, const Pb__Timeline *piece, uint64_t cursor, struct err *err)
{
    (void)cursor, (void)err;
    struct writer *writer = context;
    for (size_t i = 0; i < piece->n_ended && writer->failed.count < MOST_LOGS; i++)
        if (piece->ended[i]->state == PB__ATTEMPT__STATE__FAILED)
            vec_push(&writer->failed,
                     attempt_name(writer->job, attempt_id_of(piece->ended[i]->id)));
    web_report_json(&writer->page, timeline_json(writer->job, piece));
    buf_append_byte(&writer->page, piece->more ? ',' : ']');
    return 0;
}

/* Returns 1 if it read the log, and 0 if there is none or `logs` already has it. */
static int add_log(const struct writer *writer, json_t *logs, const char *attempt, struct err *err)
{
    if (!json_is_null(json_object_get(logs, attempt)))
        return 0;
    struct buf log = { 0 };
    /* A further byte tells whether there is more. */
    int rc =
        job_files_read_end(writer->session, writer->job, attempt, LOG_TAIL_BYTES + 1, &log, err);
    size_t start = log.size - min_u64(log.size, LOG_TAIL_BYTES);
    const char *line_end = start ? memchr(log.data + start, '\n', LOG_TAIL_BYTES / 2) : NULL;
    struct slice tail =
        slice_from(buf_slice(&log), line_end ? (size_t)(line_end - log.data) + 1 : start);
    (void)json_object_set_new(logs, attempt,
                              json_pack("{so sb}", "text", bytes_json(tail), "whole", !start));
    buf_free(&log);
    return rc < 0 ? -1 : 1;
}

/* A log that there is no room for is null. */
static int add_logs(struct writer *writer, struct err *err)
{
    char **names = job_files_list(writer->session, writer->job, err);
    if (!names)
        return -1;
    json_t *logs = json_object();
    for (char **name = names; *name; name++)
        if (text_starts_with(*name, LOG_PREFIX))
            (void)json_object_set_new(logs, *name, json_null());
    int rc = 0, count = 0;
    for (size_t i = 0; rc >= 0 && i < writer->failed.count; i++)
        count += rc = add_log(writer, logs, writer->failed.items[i].text, err);
    for (; rc >= 0 && count < MOST_LOGS && *names; names++)
        count += rc = add_log(writer, logs, *names, err);
    buf_printf(&writer->page, ",\"logs\":");
    web_report_json(&writer->page, logs);
    return rc < 0 ? -1 : 0;
}

static int make_page(struct writer *writer, const Pb__JobStatus *status, struct err *err)
{
    const Pb__JobSettings *settings = job_files_settings(writer->session, writer->job, err);
    if (!settings && err->kind != ERR_NOT_FOUND)
        return -1;
    const Pb__JobReport *report = status->record->report;
    for (size_t i = 0; report && i < report->n_failures; i++)
        vec_push(&writer->failed,
                 attempt_name(writer->job, attempt_id_of(report->failures[i]->id)));

    web_report_head(&writer->page);
    buf_printf(&writer->page, "{\"summary\":");
    web_report_json(&writer->page,
                    json_pack("{so so so}", "job", job_status_json(status), "explanation",
                              explain_json(status->record), "settings",
                              settings ? job_settings_json(settings) : json_null()));
    buf_printf(&writer->page, ",\"timeline\":[");
    if (job_files_timeline(writer->session, writer->job, 0, add_piece, writer, err) < 0 ||
        add_logs(writer, err) < 0)
        return -1;
    buf_append_byte(&writer->page, '}');
    web_report_tail(&writer->page);
    return 0;
}

/* In place, as `path` may be a link or a pipe. */
static int write_page(const char *path, struct slice page, struct err *err)
{
    FILE *file = fopen(path, "we");
    if (!file)
        return err_sys(err, errno, "create %s", path);
    bool written = fwrite(page.data, 1, page.size, file) == page.size;
    return fclose(file) == 0 && written ? 0 : err_sys(err, errno, "write %s", path);
}

int report_file_write(const char *path, struct session *session, const Pb__JobStatus *status,
                      struct err *err)
{
    struct writer writer = { .session = session, .job = status->record->submission->job };
    int rc = make_page(&writer, status, err);
    if (rc == 0)
        rc = write_page(path, buf_slice(&writer.page), err);
    buf_free(&writer.page);
    vec_free(&writer.failed);
    return rc < 0 ? err_wrap(err, "%s is %s, but --report failed", writer.job,
                             job_state_name(status->record->state))
                  : 0;
}
