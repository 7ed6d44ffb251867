#include "worker/task/streaming/stage.h"

#include "worker/task/streaming/executable.h"

#define SHOWN_COMMAND_SIZE 400

void stage_init(struct stage *stage, struct task *task, const struct streaming_job *job,
                enum step_kind kind, struct record_types reads)
{
    const struct settings *settings = task->settings;
    const struct step *step = &job->steps[kind];
    bool reads_lines =
        kind == STEP_MAP && input_format_find(settings, &(struct err){ 0 }) == &input_format_text;
    *stage = (struct stage){
        .task = task,
        .kind = kind,
        .step = step,
        .call = { .options = step->options, .in = reads, .key_is_noise = reads_lines },
        .emits = reads,
        .reporter.prefix = settings_text(settings, SETTING_REPORTER_PREFIX),
    };
    if (step->command) {
        struct wire_reader reader = wire_reader_for(kind, settings);
        stage->emits = wire_types(&reader);
    } else if (step->class && step->class->emits) {
        stage->emits = step->class->emits(&stage->call);
    }
}

/* Two slips that a command's own messages do not explain. */
static const char *hint_for(char *const *words, const char *cause)
{
    static const char *const operators[] = { "|", "||", "&&", ";", "<", ">", ">>", "2>", "2>&1" };
    for (char *const *word = words + 1; *word; word++)
        for (size_t i = 0; i < COUNT_OF(operators); i++)
            if (strcmp(*word, operators[i]) == 0)
                return "; commands have no shell, so for a pipe or a redirection write sh -c '...'";
    if (text_ends_with(words[0], "grep") && text_ends_with(cause, "status 1"))
        return "; grep exits with 1 if a split has no match, which -D "
               "stream.non.zero.exit.is.failure=false allows";
    return "";
}

/* Says whose error it is. */
static int blame(const struct stage *stage, struct err *err)
{
    const struct step *step = stage->step;
    struct err cause = *err;
    err_format(err, cause.kind, "the %s `%.*s`%s %s%s", step_names[stage->kind].role,
               SHOWN_COMMAND_SIZE, step->command ? step->command : step->class->name,
               cause.kind == ERR_USER_CODE ? "" : ":", cause.text,
               step->command && cause.kind == ERR_USER_CODE ? hint_for(step->words, cause.text)
                                                            : "");
    return -1;
}

int stage_prepare(struct stage *stage, const char *directory, char **environment, struct err *err)
{
    stage->request = (struct spawn_request){ .directory = directory, .environment = environment };
    if (executable_find(&stage->request, stage->step->words, stage->task, err) < 0)
        return blame(stage, err);
    return 0;
}

static int run_command(struct stage *stage, struct child_feed *feed, struct record_sink *out,
                       const struct err *out_err, struct err *err)
{
    struct child_run run = {
        .task = stage->task,
        .request = stage->request,
        .feed = feed,
        .reader = wire_reader_for(stage->kind, stage->task->settings),
        .out = out,
        .out_err = out_err,
        .reporter = &stage->reporter,
    };
    if (child_run(&run, err) < 0)
        return blame(stage, err);
    stage->unread_inputs += run.left_input;
    return 0;
}

struct stage_feed {
    struct child_feed feed;
    struct wire_writer writer;
    struct task_input *input; /* a mapper's */
    struct groups *groups;    /* any other's */
    struct record_types types;
};

static void fill_from_input(struct child_feed *feed, struct buf *block, size_t size)
{
    struct stage_feed *own = CONTAINER_OF(feed, struct stage_feed, feed);
    for (size_t count; block->size < size && (count = task_input_read(own->input));)
        wire_write_batch(&own->writer, own->input->reader, own->input->batch, count, block);
}

static void fill_from_groups(struct child_feed *feed, struct buf *block, size_t size)
{
    struct stage_feed *own = CONTAINER_OF(feed, struct stage_feed, feed);
    wire_write_groups(&own->writer, own->types, own->groups, size, block);
}

/* Where a class passes types on, all of the job's files must have the same. */
static int adopt_types(struct stage *stage, const struct task_input *in, struct err *err)
{
    const struct library_class *class = stage->step->class;
    struct class_call *call = &stage->call;
    call->in = (struct record_types){ in->reader->key_type, in->reader->value_type };
    if (record_types_equal(class->emits ? class->emits(call) : call->in, stage->emits))
        return 0;
    err_format(err, ERR_INVALID,
               "%s holds %s and %s, unlike the job's first input; read it in a job of its own",
               in->range->file->path, writable_class(call->in.key), writable_class(call->in.value));
    return blame(stage, err);
}

static int map_input(struct stage *stage, struct task_input *in, struct record_sink *out,
                     const struct err *out_err, struct err *err)
{
    if (stage->step->command) {
        struct stage_feed feed = { .feed.fill = fill_from_input,
                                   .writer = wire_writer_for(STEP_MAP, stage->task->settings),
                                   .input = in };
        return run_command(stage, &feed.feed, out, out_err, err);
    }
    stage->call.out = out;
    char offset[8];
    for (size_t count; !err_is_set(out_err) && (count = task_input_read(in));) {
        if (adopt_types(stage, in, err) < 0)
            return -1;
        for (const struct input_record *record = in->batch; record < in->batch + count; record++)
            stage->step->class->map(&stage->call, input_record_key(in->reader, record, offset),
                                    record->value);
    }
    return 0;
}

int stage_map(struct stage *stage, struct task_input *in, struct record_sink *out,
              const struct err *out_err, struct err *err)
{
    int rc = map_input(stage, in, out, out_err, err);
    stage->files_of_no_text = in->files_of_no_text;
    return rc;
}

static void drop_record(struct record_sink *sink, struct slice key, struct slice value)
{
    (void)key;
    (void)value;
    sink->records++;
}

static int reduce_by_command(struct stage *stage, struct groups *in, struct record_sink *out,
                             const struct err *out_err, struct err *err)
{
    struct stage_feed feed = { .feed.fill = fill_from_groups,
                               .writer = wire_writer_for(stage->kind, stage->task->settings),
                               .groups = in,
                               .types = stage->call.in };
    if (groups_have_more(in))
        return run_command(stage, &feed.feed, out, out_err, err);
    /* Hadoop runs the reducer of an empty partition, but keeps nothing that it says. */
    int rc =
        run_command(stage, &feed.feed, &(struct record_sink){ .put = drop_record }, out_err, err);
    counters_free(&stage->reporter.counters);
    return rc;
}

int stage_reduce(struct stage *stage, struct groups *in, struct record_sink *out,
                 const struct err *out_err, struct err *err)
{
    if (stage->step->command)
        return reduce_by_command(stage, in, out, out_err, err);
    stage->call.out = out;
    while (!err_is_set(out_err) && groups_next_key(in))
        if (stage->step->class->reduce(&stage->call, in, err) < 0)
            return blame(stage, err);
    return 0;
}

static void add_notice(struct counters *counters, const char *name, int64_t amount)
{
    struct counters notice = { 0 }; /* apart, as `counters` may be full */
    if (amount &&
        counters_add_named(&notice, STREAMING_GROUP, name, amount, &(struct err){ 0 }) == 0)
        counters_add(counters, &notice);
    counters_free(&notice);
}

void stage_close(struct stage *stage, struct counters *counters)
{
    if (counters) {
        counters_add(counters, &stage->reporter.counters);
        add_notice(counters, STREAMING_UNREAD_INPUT, stage->unread_inputs);
        add_notice(counters, STREAMING_NO_TEXT, stage->files_of_no_text);
        add_notice(counters, STREAMING_DROPPED_COUNTERS, stage->reporter.dropped);
    }
    reporter_free(&stage->reporter);
    for (size_t i = 0; i < COUNT_OF(stage->call.scratch); i++)
        buf_free(&stage->call.scratch[i]);
}
