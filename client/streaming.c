#include "client/streaming.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/counters.h"
#include "client/report.h"
#include "client/streaming_settings.h"
#include "client/streaming_steps.h"
#include "format/glob.h"
#include "storage/s3/s3.h"
#include "streaming/job.h"

#define PARTITION_FILE "_partition.lst"
#define INPUT_LIST "mapreduce.input.fileinputformat.inputdir"
#define MOST_INPUT_LIST_BYTES (64 * KIB)

/* The option's lists, and those in the settings that Hadoop keeps them in. */
static int ship_lists(struct job_request *request, struct session *session, const text_list *lists,
                      const char *kind, const char *directory, struct err *err)
{
    const char *in_settings[] = {
        settings_find(&session->settings, arena_printf(&session->arena, "tmp%s", kind)),
        settings_find(&session->settings,
                      arena_printf(&session->arena, "mapreduce.job.cache.%s", kind)),
    };
    for (size_t i = 0; i < COUNT_OF(in_settings) + lists->count; i++) {
        const char *list = i < lists->count ? lists->items[i] : in_settings[i - lists->count];
        if (list && job_request_ship_into(request, session, list, directory, err) < 0)
            return err_wrap(err, "-%s", kind);
    }
    return 0;
}

static int check_archive_names(const shipment *files, struct err *err)
{
    static const char prefix[] = STREAMING_ARCHIVES_DIR "/";
    VEC_EACH (file, files) {
        if (!text_starts_with(file->resource->name, prefix))
            continue;
        const char *name = file->resource->name + strlen(prefix);
        if (strchr(name, '/'))
            return err_set(err, ERR_INVALID,
                           "-archives %s: it takes archives, under names without a slash; -files "
                           "ships directories",
                           name);
        VEC_EACH (other, files)
            if (slice_equal(slice_of(name), (struct slice){ other->resource->name,
                                                            strcspn(other->resource->name, "/") }))
                return err_set(err, ERR_INVALID,
                               "%s and %s would both be %s; write PATH#NAME for one", other->path,
                               file->path, name);
    }
    return 0;
}

static int ship_files(struct job_request *request, struct session *session,
                      const struct streaming_options *options, struct err *err)
{
    VEC_EACH (path, &options->files)
        if (job_request_ship(request, session, *path, err) < 0)
            return err_wrap(err, "-file");
    if (ship_lists(request, session, &options->file_lists, "files", "", err) < 0 ||
        ship_lists(request, session, &options->archive_lists, "archives",
                   STREAMING_ARCHIVES_DIR "/", err) < 0)
        return -1;
    return check_archive_names(&request->files, err);
}

/* Ranges come from a partition file if there is one, and otherwise from a sample. */
static int choose_ranges(struct job_request *request, struct session *session, bool must_sample,
                         struct err *err)
{
    struct settings *settings = &session->settings;
    const char *given = settings_text(settings, SETTING_PARTITION_FILE);
    const char *path = arena_strdup(&session->arena, given ? given : PARTITION_FILE);
    bool is_shipped = shipment_find(&request->files, path) != NULL;
    request->spec.total_order = !given && (must_sample || (!is_shipped && access(path, F_OK) < 0));
    if (request->spec.total_order)
        return 0;
    settings_put(settings, SETTING_PARTITION_FILE, "%s", is_shipped ? path : PARTITION_FILE);
    if (!is_shipped &&
        job_request_ship(request, session,
                         arena_printf(&session->arena, "%s#" PARTITION_FILE, path), err) < 0)
        return err_wrap(err, "%s", setting_name(SETTING_PARTITION_FILE));
    return 0;
}

static void remark_on_counters(const Pb__Counters *counters)
{
    for (size_t i = 0; i < counters->n_named; i++) {
        const Pb__NamedCounter *counter = counters->named[i];
        if (strcmp(counter->group, STREAMING_GROUP) != 0)
            continue;
        if (strcmp(counter->name, STREAMING_UNREAD_INPUT) == 0)
            report_note("a command exited before reading all of its input (times: %" PRId64
                        "); what it wrote until then is kept",
                        counter->value);
        else if (strcmp(counter->name, STREAMING_NO_TEXT) == 0)
            report_note("input that starts like UTF-16, compressed data without its suffix, an "
                        "archive or a document was read as text, as in Hadoop (files: %" PRId64
                        "); convert or rename it if that was not meant",
                        counter->value);
        else if (strcmp(counter->name, STREAMING_DROPPED_COUNTERS) == 0)
            report_note("%" PRId64 " counter lines were dropped: a task may have %d counters, with "
                        "names of %d bytes",
                        counter->value, COUNTERS_MAX_NAMED, COUNTER_MAX_NAME_SIZE);
    }
}

static void add_inputs(struct job_request *request, struct session *session, const text_list *lists)
{
    struct arena *arena = &session->arena;
    VEC_EACH (list, lists) {
        if (access(*list, F_OK) == 0) /* then its commas are part of its name */
            vec_push(&request->inputs, *list);
        else
            for (char **each = glob_split_list(*list, arena); *each; each++)
                vec_push(&request->inputs, *each);
    }
    /* Only for the commands' environment. A wrong path is reported when the inputs are listed. */
    struct buf uris = { 0 };
    struct err ignored;
    VEC_EACH (input, &request->inputs) {
        const char *path = storage_resolve(*input, &session->settings, arena, &ignored);
        buf_printf(&uris, "%s%s", uris.size ? "," : "", streaming_uri(path ? path : *input, arena));
    }
    if (uris.size <= MOST_INPUT_LIST_BYTES)
        (void)settings_set(&session->settings, INPUT_LIST, buf_text(&uris), &ignored);
    buf_free(&uris);
}

static int describe_job(struct job_request *request, struct session *session,
                        const struct streaming_options *options, struct err *err)
{
    struct streaming_job job;
    if (streaming_settings_apply(options, session, err) < 0 ||
        ship_files(request, session, options, err) < 0 ||
        streaming_steps_apply(options, request, session, err) < 0 ||
        streaming_job_read(&job, &session->settings, &session->arena, err) < 0)
        return -1;
    if (job.partitioner == PARTITION_BY_RANGES &&
        choose_ranges(request, session, options->total_order, err) < 0)
        return -1;
    if (settings_has(&session->settings, SETTING_GROUPING) ||
        settings_has(&session->settings, SETTING_COMBINE_GROUPING))
        report_note("as in Hadoop, that grouping comparator groups only equal keys; a reducer "
                    "command finds wider groups by comparing the lines that it reads");
    request->output = options->output;
    add_inputs(request, session, &options->inputs);
    if (options->verbose)
        VEC_EACH (given, &session->settings.given)
            printf("STREAM: %s=%s\n", given->name,
                   s3_setting_is_secret(given->name) ? "(hidden)" : given->value);
    (void)fflush(stdout); /* or the private cluster's processes would inherit it */
    return 0;
}

static char *output_uri(const struct job_request *request)
{
    const char *path = request->spec.output;
    if (strstr(request->output, "://"))
        return xstrdup(request->output);
    return xasprintf("%s%s", *path == '/' ? "file://" : "", path);
}

int streaming_run(const struct invocation *invocation, const struct progress_style *progress,
                  char **output, struct err *err)
{
    struct session session = { 0 };
    struct streaming_options options = { 0 };
    struct job_request request = { .spec = PB__JOB_SPEC__INIT,
                                   .name = STREAMING_PROGRAM,
                                   .style.progress = progress,
                                   .review = remark_on_counters };
    request.spec.program = STREAMING_PROGRAM;
    int status = streaming_options_parse(&options, &request, &session, invocation->arguments, err);
    if (status == 0)
        status = describe_job(&request, &session, &options, err);
    if (status == 0)
        status = job_request_run(&request, &session, invocation->daemons, err);
    if (status == 0 && output && !request.detach)
        *output = output_uri(&request);
    streaming_options_free(&options);
    job_request_free(&request);
    session_free(&session);
    return status;
}

int command_streaming(const struct invocation *invocation, struct err *err)
{
    return streaming_run(invocation, NULL, NULL, err);
}
