/* Takes 1 from each number until all are 0, noting each round, and then sorts the lines.
 * In the round that `countdown.hold` names, maps wait for the file `countdown.gate`,
 * and show it by making that name with ".reached" after it. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <weft/job.h>

static bool is_round(struct weft_task *task, const char *setting)
{
    const char *round = weft_setting(task, setting);
    return round && strtoul(round, NULL, 10) == weft_round(task);
}

static void hold(struct weft_task *task)
{
    if (is_round(task, "countdown.fail"))
        weft_reject(task, "this round is refused");
    if (!is_round(task, "countdown.hold"))
        return;
    const char *gate = weft_setting(task, "countdown.gate");
    char reached[4096];
    (void)snprintf(reached, sizeof reached, "%s.reached", gate);
    (void)close(creat(reached, 0600));
    while (access(gate, F_OK) < 0)
        usleep(5000);
}

static void take_one(struct weft_task *task, const struct weft_record *record)
{
    char line[200], *notes, next[250];
    (void)snprintf(line, sizeof line, "%.*s", (int)record->value.size, record->value.data);
    long number = strtol(line, &notes, 10);
    (void)snprintf(next, sizeof next, "%ld%s,%u", number - (number > 0), notes, weft_round(task));
    weft_count(task, "countdown", "above zero", number > 1);
    weft_emit(task, weft_text(next), WEFT_EMPTY);
}

static void pass(struct weft_task *task, const struct weft_record *record)
{
    weft_emit(task, record->value, WEFT_EMPTY);
}

static const struct weft_job sorting = { .map = pass, .total_order = true };

WEFT_JOB(.name = "countdown", .map_setup = hold, .map = take_one, .repeat_while = "above zero",
         .most_rounds = 8, .next = &sorting);
