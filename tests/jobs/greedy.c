/* Uses as much as its settings say, in each map:
 *
 *   greedy.outputs    named outputs
 *   greedy.counters   counters, which are new in each round
 *   greedy.name       bytes in each counter's group and name
 *   greedy.rounds     rounds, each of which adds a dot to the lines
 */
#include <stdio.h>
#include <stdlib.h>
#include <weft/job.h>

static int wanted(struct weft_task *task, const char *setting)
{
    const char *value = weft_setting(task, setting);
    return value ? (int)strtol(value, NULL, 10) : 0;
}

static void map(struct weft_task *task, const struct weft_record *record)
{
    char group[300], name[300];
    for (int i = 0; i < wanted(task, "greedy.outputs"); i++) {
        (void)snprintf(name, sizeof name, "out%d", i);
        weft_emit_to(task, name, weft_text(name), WEFT_EMPTY);
    }
    int size = wanted(task, "greedy.name");
    (void)snprintf(group, sizeof group, "%0*u", size, weft_round(task));
    for (int i = 0; i < wanted(task, "greedy.counters"); i++) {
        (void)snprintf(name, sizeof name, "%0*d", size, i);
        weft_count(task, group, name, i + 1);
    }
    if ((int)weft_round(task) + 1 < wanted(task, "greedy.rounds"))
        weft_count(task, "greedy", "again", 1);
    (void)snprintf(name, sizeof name, "%.*s.", (int)record->value.size, record->value.data);
    weft_emit(task, weft_text(name), WEFT_EMPTY);
}

WEFT_JOB(.name = "greedy", .map = map, .map_only = true, .repeat_while = "again");
