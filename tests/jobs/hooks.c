/* Reports what a task can see, and sends each line to the output that its first word names. */
#include <stdio.h>
#include <weft/job.h>

static const struct weft_option options[] = {
    { "-t, --tag", "TEXT", "any text" },
    { "-q, --quick", NULL, "no reducers" },
    { "--refuse", NULL, NULL },
    { 0 },
};

static int64_t seen;

static void report(struct weft_task *task, const char *what, const char *value)
{
    char key[100];
    (void)snprintf(key, sizeof key, "#%s %u/%u", what, weft_task_number(task),
                   weft_task_count(task));
    weft_emit(task, weft_text(key), weft_text(value ? value : "(none)"));
}

static void report_seen(struct weft_task *task, const char *what)
{
    char text[24];
    (void)snprintf(text, sizeof text, "%d", (int)seen);
    report(task, what, text);
}

static void map_setup(struct weft_task *task)
{
    seen = 0;
    char *note = weft_alloc(task, 100);
    FILE *file = fopen("note", "r");
    if (file && fgets(note, 100, file))
        report(task, "note", note);
    if (file)
        (void)fclose(file);
    report(task, "tag", weft_option(task, "--tag"));
    report(task, "colour", weft_setting(task, "colour"));
    const char *name, *argument;
    for (size_t i = 0; weft_option_at(task, i, &name, &argument); i++)
        report(task, "option", name);
    weft_status(task, "map %u is set up", weft_task_number(task));
}

static void route(struct weft_task *task, struct weft_bytes line)
{
    const char *space = memchr(line.data, ' ', line.size);
    char name[100];
    (void)snprintf(name, sizeof name, "%.*s", space ? (int)(space - line.data) : 0, line.data);
    weft_emit_to(task, name, line, WEFT_EMPTY);
}

static void map(struct weft_task *task, const struct weft_record *record)
{
    seen++;
    weft_count(task, "Hooks", "Lines", 1);
    if (weft_option(task, "--quick") || record->value.data[0] == '!')
        route(task, record->value);
    else
        weft_emit(task, record->value, WEFT_EMPTY);
}

static void map_cleanup(struct weft_task *task)
{
    report_seen(task, "map cleanup");
}

static void reduce_setup(struct weft_task *task)
{
    seen = 0;
    report_seen(task, "reduce setup");
}

static void reduce(struct weft_task *task, struct weft_bytes key)
{
    for (struct weft_bytes value; weft_next_value(task, &value);) {
        if (key.data[0] == '#') {
            weft_emit(task, key, value);
        } else {
            seen++;
            route(task, key);
        }
    }
}

static void reduce_cleanup(struct weft_task *task)
{
    report_seen(task, "reduce cleanup");
}

static void configure(struct weft_task *task, struct weft_job *job)
{
    job->map_only = weft_option(task, "--quick");
    weft_default(task, "colour", "grey");
    if (weft_option(task, "--refuse"))
        weft_fail(task, "refused as asked");
}

WEFT_JOB(.options = options, .configure = configure, .map_setup = map_setup, .map = map,
         .map_cleanup = map_cleanup, .reduce_setup = reduce_setup, .reduce = reduce,
         .reduce_cleanup = reduce_cleanup);
