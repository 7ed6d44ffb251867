/* A job whose input lines are orders, so that a test can hold a map still and look around.
 *
 *   wait PATH      create PATH.PID, then wait until PATH exists
 *   read PATH      emit the start of that file
 *   setting NAME   emit its value
 *   fail TEXT      fail the attempt
 */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>
#include <weft/job.h>

static void wait_for(const char *path)
{
    char arrived[PATH_MAX + 16];
    (void)snprintf(arrived, sizeof arrived, "%s.%d", path, getpid());
    (void)close(creat(arrived, 0600));
    while (access(path, F_OK) < 0)
        (void)usleep(5000);
}

static void emit_file(struct weft_task *task, struct weft_bytes key, const char *path)
{
    char start[256];
    int fd = open(path, O_RDONLY);
    ssize_t got = read(fd, start, sizeof start);
    if (got < 0)
        weft_fail(task, "cannot read %s", path);
    else
        weft_emit(task, key, (struct weft_bytes){ start, (size_t)got });
    (void)close(fd);
}

static void map(struct weft_task *task, const struct weft_record *record)
{
    char order[PATH_MAX];
    (void)snprintf(order, sizeof order, "%.*s", (int)record->value.size, record->value.data);
    char *argument = order;
    (void)strsep(&argument, " ");
    weft_count(task, "Orders", order, 1);
    const char *setting;
    if (!argument || strcmp(order, "fail") == 0)
        weft_fail(task, "%s", argument ? argument : "an order needs an argument");
    else if (strcmp(order, "read") == 0)
        emit_file(task, record->value, argument);
    else if (strcmp(order, "setting") == 0 && (setting = weft_setting(task, argument)))
        weft_emit(task, record->value, (struct weft_bytes){ setting, strlen(setting) });
    else
        weft_emit(task, record->value, WEFT_EMPTY);
    if (argument && strcmp(order, "wait") == 0)
        wait_for(argument);
}

WEFT_JOB(.name = "obey", .map = map);
