/* The options of the built-in jobs, as the client checks them and as a task then reads them. */
#include "client/job_steps.h"
#include "job/context.h"
#include "job/loader.h"
#include "tests/fuzz/arguments.h"
#include "tests/fuzz/records.h"

#define MOST_OPTIONS 6

static const struct weft_job *draw_job(struct slice *input)
{
    static const char *const names[] = { "grep", "sort", "groupby", "join", "topk", "teragen" };
    struct err err;
    const char *name = DRAW_FROM(input, names);
    const struct weft_job *job = job_load(name, name, &err);
    REQUIRE(job);
    return job;
}

static void draw_options(struct slice *input, const struct weft_job *job, Pb__JobSpec *spec)
{
    size_t known = 0;
    while (job->options[known].name)
        known++;
    if (job->operand_option)
        add_option(spec, (char *)job->operand_option, draw_text(input));
    for (size_t count = draw_below(input, MOST_OPTIONS + 1); count; count--) {
        const struct weft_option *option = &job->options[draw_below(input, known)];
        add_option(spec, strstr(option->name, "--"), option->argument ? draw_text(input) : "");
    }
}

static void add_inputs(Pb__JobSpec *spec, const struct weft_job *job)
{
    static const char *const names[] = { "left", "right" };
    spec->operands = strcmp(job->name, "teragen") == 0 ? 0 : COUNT_OF(names);
    for (uint32_t i = 0; i < spec->operands; i++) {
        Pb__InputFile *file = input_file_of(names[i], slice_of("a\tb,c\tn\nx\ty,z\t1\n"));
        file->operand = i;
        message_append(&fuzz_arena, spec, inputs, file);
    }
}

static void count_record(struct record_sink *sink, struct slice key, struct slice value)
{
    (void)key, (void)value;
    sink->records++;
}

/* grep reads its patterns to see if they may search many lines at once. That must pass over no line
 * that matches by itself. */
static void check_skipping(struct weft_task *task, struct slice lines)
{
    struct record_sink out = { .put = count_record };
    task->out = &out;
    size_t skipped = min_u64(task->job.skip(task, bytes_of_slice(lines)), lines.size);
    for (const char *end; (end = memchr(lines.data, '\n', skipped));) {
        size_t size = (size_t)(end - lines.data);
        weft_map(task, &(struct weft_record){ .value = { lines.data, size } });
        lines = slice_from(lines, size + 1);
        skipped -= size + 1;
    }
    REQUIRE(out.records == 0);
    task->out = NULL;
}

void run_job_options(struct slice input)
{
    const struct weft_job *job = draw_job(&input);
    Pb__JobSpec spec = PB__JOB_SPEC__INIT;
    spec.program = (char *)job->name;
    draw_options(&input, job, &spec);
    add_inputs(&spec, job);
    struct session session = { 0 };
    struct weft_task task = { .spec = &spec, .settings = &session.settings };
    struct err err;
    if (job_steps_describe(&spec, job, &session, &err) < 0) {
        REQUIRE((err.kind == ERR_INVALID || err.kind == ERR_USER_CODE) && *err.text);
    } else {
        REQUIRE_OK(job_configure(&task, job, &err), &err);
        if (task.job.skip)
            check_skipping(&task, draw_piece(&input));
    }
    job_context_free(&task);
    session_free(&session);
}

void seed_job_options(void)
{
    SEED("0", "b\\.c|x?\\by\nq", "12;a\nb.\nc\nB.C\n");
    SEED("0", "^b$", "06a\nb\nc\n");
    SEED("0", "(?<!\\s)b", "06a\nb\nc\n");
    SEED("1", "302n,3", "1\\t", "6");
    SEED("2", "301", "123");
    SEED("3", "301", "3left", "4right");
    SEED("4", "203", "15");
    SEED("5", "1000", "0");
}
