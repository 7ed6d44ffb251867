#include "client/job_steps.h"

#include "client/submit.h"
#include "format/format.h"
#include "job/context.h"
#include "job/loader.h"

#define MOST_STEPS 100

static void set_aside_side_inputs(Pb__JobSpec *spec, uint32_t side_inputs, struct arena *arena)
{
    size_t kept = 0;
    for (size_t i = 0; i < spec->n_inputs; i++) {
        Pb__InputFile *file = spec->inputs[i];
        if (file->operand < 32 && side_inputs >> file->operand & 1)
            message_append(arena, spec, side_inputs, file);
        else
            spec->inputs[kept++] = file;
    }
    spec->n_inputs = kept;
}

static void describe_shape(Pb__JobSpec *spec, struct weft_task *task, struct arena *arena)
{
    const struct weft_job *job = &task->job;
    spec->total_order = job->total_order;
    spec->folds = job->fold != NULL;
    spec->has_spread_keys = spec->has_generating_maps = spec->has_cutting = true;
    spec->spread_keys = job->spread_keys;
    spec->generating_maps = job->generating_maps;
    spec->cutting = job->whole_files ? PB__FILE_CUTTING__NEVER
                    : job->read      ? PB__FILE_CUTTING__UNLESS_COMPRESSED
                                     : PB__FILE_CUTTING__AS_THE_FORMAT_ALLOWS;
    spec->repeat_while = job->repeat_while ? arena_strdup(arena, job->repeat_while) : NULL;
    spec->has_most_rounds = true;
    spec->most_rounds = job->most_rounds;
    set_aside_side_inputs(spec, job->side_inputs, arena);
    if (job->map_only)
        settings_put(task->defaults, SETTING_REDUCES, "0");
    if (job->write)
        settings_put(task->defaults, SETTING_OUTPUT_FORMAT, "raw");
}

/* What a user's own maps emit may be worth seeing. A built-in's is not its answer. */
static bool lacks_reducers(const struct weft_task *task)
{
    return !job_is_shared_object(task->spec->program) && !task->job.map_only &&
           settings_has(task->settings, SETTING_REDUCES) &&
           settings_integer(task->settings, SETTING_REDUCES) == 0;
}

/* Plain text would lose line breaks, CRs and byte order marks on the way to a step that reads
 * lines. A last step's rounds can only refuse those, as any round's parts may be the job's output.
 * `*reads_lines` comes in for the next step, and goes out for this one. */
static int protect_lines(const struct weft_job *job, struct settings *settings, bool *reads_lines,
                         struct err *err)
{
    if (formats_check(settings, err) < 0)
        return -1;
    bool next_reads_lines = *reads_lines;
    *reads_lines =
        !job->read && input_format_reads_lines(input_format_find(settings, err), settings);
    if (output_format_find(settings, err) != &output_format_text ||
        (job->repeat_while && !*reads_lines))
        return 0;
    if (job->next && next_reads_lines)
        settings_put(settings, SETTING_OUTPUT_FORMAT, "%s", output_format_step_lines.name);
    else if (job->repeat_while)
        settings_put(settings, SETTING_OUTPUT_FORMAT, "%s", output_format_checked_lines.name);
    return 0;
}

/* The user's input format is the first step's, and the output format the last one's. */
static int configure_step(Pb__JobSpec *spec, const struct weft_job *job, bool is_first,
                          bool *reads_lines, struct settings *settings, struct arena *arena,
                          struct err *err)
{
    if (!is_first) {
        settings_unset(settings, SETTING_INPUT_FORMAT);
        settings_unset(settings, SETTING_RECORD_DELIMITER);
    }
    if (job->next) {
        settings_unset(settings, SETTING_OUTPUT_FORMAT);
        settings_unset(settings, SETTING_OUTPUT_SEPARATOR);
        settings_unset(settings, SETTING_OUTPUT_COMPRESS);
    }
    bool has_delimiter = settings_has(settings, SETTING_RECORD_DELIMITER); /* from the user */
    struct weft_task task = { .spec = spec, .settings = settings, .defaults = settings };
    int rc = job_configure(&task, job, err);
    if (rc == 0 && (task.job.next != job->next ||
                    (!is_first && (task.job.side_inputs || task.job.generating_maps))))
        rc = err_set(err, ERR_INVALID,
                     "configure cannot change `next`, and only a first step has side_inputs or "
                     "generating_maps");
    if (rc == 0 && has_delimiter && task.job.repeat_while)
        rc = err_set(err, ERR_INVALID,
                     "the first step repeats on its own lines, which %s would misread; convert the "
                     "input to lines first",
                     setting_name(SETTING_RECORD_DELIMITER));
    if (rc == 0 && lacks_reducers(&task))
        rc = err_set(err, ERR_INVALID, "this job needs reducers; leave out %s=0",
                     setting_name(SETTING_REDUCES));
    if (rc == 0) {
        describe_shape(spec, &task, arena);
        rc = protect_lines(&task.job, settings, reads_lines, err);
    }
    job_context_free(&task);
    return rc;
}

static int describe_later_step(Pb__JobSpec *whole, size_t index, const struct weft_job *job,
                               bool *reads_lines, struct session *session, struct err *err)
{
    struct arena *arena = &session->arena;
    Pb__JobSpec step = PB__JOB_SPEC__INIT;
    step.program = whole->program;
    step.options = whole->options;
    step.n_options = whole->n_options;
    step.output = step.staging = "";
    step.has_operands = true;
    step.operands = 1;
    struct settings settings = settings_copy(&session->settings);
    int rc = configure_step(&step, job, false, reads_lines, &settings, arena, err);
    job_spec_add_settings(&step, &settings, arena);
    ProtobufCBinaryData *packed = &whole->later_steps[index];
    packed->len = pb__job_spec__get_packed_size(&step);
    packed->data = arena_alloc(arena, packed->len);
    pb__job_spec__pack(&step, packed->data);
    settings_free(&settings);
    return rc < 0 ? err_wrap(err, "step %zu", index + 2) : 0;
}

int job_steps_describe(Pb__JobSpec *spec, const struct weft_job *job, struct session *session,
                       struct err *err)
{
    const struct weft_job *later[MOST_STEPS - 1];
    size_t count = 0;
    for (const struct weft_job *step = job->next; step; step = step->next) {
        if (count == COUNT_OF(later))
            return err_set(err, ERR_INVALID,
                           "a job is limited to %d steps; to loop, use repeat_while", MOST_STEPS);
        later[count++] = step;
    }
    spec->later_steps = arena_array(&session->arena, ProtobufCBinaryData, count);
    spec->n_later_steps = count;
    /* From the last to the first, which alone changes the session's settings. */
    bool reads_lines = false;
    while (count--)
        if (describe_later_step(spec, count, later[count], &reads_lines, session, err) < 0)
            return -1;
    return configure_step(spec, job, true, &reads_lines, &session->settings, &session->arena, err);
}
