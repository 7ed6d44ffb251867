/* A job that does as its input says, so that a test can make any task sleep, wait or misbehave.
 *
 *   !COMMAND     the map runs it, and takes the lines it prints as more input
 *   ?COMMAND #N  reducer N runs it
 *   +NAME        the map adds one to that counter
 *   KEY VALUE    a record; the output has each key's values in input order, joined by commas
 *
 * A key's last byte picks its reducer. Commands run in sh, whose $PPID is the container. */
#include <stdio.h>
#include <stdlib.h>
#include <weft/job.h>

static void take_line(struct weft_task *task, const char *line);

static void run(struct weft_task *task, const char *command)
{
    FILE *output = popen(command, "re");
    char *line = NULL;
    size_t capacity = 0;
    for (ssize_t size; output && (size = getline(&line, &capacity, output)) > 0;) {
        line[size - (line[size - 1] == '\n')] = '\0';
        take_line(task, line);
    }
    free(line);
    if (!output || pclose(output) != 0)
        weft_fail(task, "a command failed");
}

static void take_line(struct weft_task *task, const char *line)
{
    size_t key_size = line[0] == '?' ? strlen(line) : strcspn(line, " ");
    const char *value = line + key_size + (line[key_size] == ' ');
    if (line[0] == '!')
        run(task, line + 1);
    else if (line[0] == '+')
        weft_count(task, "scripted", line + 1, 1);
    else
        weft_emit(task, (struct weft_bytes){ line, key_size },
                  (struct weft_bytes){ value, strlen(value) });
}

static void map(struct weft_task *task, const struct weft_record *record)
{
    char *line = strndup(record->value.data, record->value.size);
    take_line(task, line);
    free(line);
}

static void reduce(struct weft_task *task, struct weft_bytes key)
{
    if (key.size && key.data[0] == '?') {
        char *command = strndup(key.data + 1, key.size - 1);
        run(task, command);
        free(command);
        return;
    }
    char *joined = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&joined, &size);
    for (struct weft_bytes value; weft_next_value(task, &value);)
        (void)fprintf(stream, "%.*s,", (int)value.size, value.data);
    (void)fclose(stream);
    weft_emit(task, key, (struct weft_bytes){ joined, size - 1 });
    weft_count(task, "scripted", "keys", 1);
    free(joined);
}

static uint32_t partition(struct weft_bytes key, uint32_t count)
{
    return key.size ? (uint32_t)(key.data[key.size - 1] - '0') % count : 0;
}

WEFT_JOB(.name = "scripted", .map = map, .reduce = reduce, .partition = partition);
