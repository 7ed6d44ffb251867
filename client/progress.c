#include "client/progress.h"

#include "client/report.h"

#define LINE_PERIOD_MS 1000

const struct progress_style progress_quiet = { 0 };

void progress_announce(struct progress *progress)
{
    if (progress->session->master_source)
        (void)fprintf(stderr, "Running job: %s\n", progress->job);
}

struct lines {
    uint64_t printed_at;
    int map_percent, reduce_percent;
    char explained[256];
};

static void print_lines(struct progress *progress, const Pb__JobStatus *status)
{
    struct lines *lines = progress->state;
    if (progress->waiting_for &&
        strncmp(lines->explained, progress->waiting_for, sizeof lines->explained - 1) != 0) {
        (void)snprintf(lines->explained, sizeof lines->explained, "%s", progress->waiting_for);
        report_note("%s is waiting for %s", progress->job, progress->waiting_for);
    }
    const Pb__JobReport *report = status->record->report;
    if (!report || progress->now - max_u64(lines->printed_at, progress->began_at) < LINE_PERIOD_MS)
        return;
    int map = (int)(100 * report->maps->progress), reduce = (int)(100 * report->reduces->progress);
    if (map != lines->map_percent || reduce != lines->reduce_percent) {
        (void)fprintf(stderr, " map %d%% reduce %d%%\n", map, reduce);
        lines->map_percent = map;
        lines->reduce_percent = reduce;
        lines->printed_at = progress->now;
    }
}

const struct progress_style progress_lines = {
    .state_size = sizeof(struct lines),
    .begin = progress_announce,
    .update = print_lines,
};
