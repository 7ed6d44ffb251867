#include "client/submit.h"

#include <pwd.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/account.h"
#include "base/file.h"
#include "base/sharing.h"
#include "base/task_memory.h"
#include "client/default_storage.h"
#include "client/input_copies.h"
#include "client/interrupt.h"
#include "client/private_cluster.h"
#include "client/report.h"
#include "client/report_file.h"
#include "client/s3_access.h"
#include "client/setting_checks.h"
#include "client/staging_place.h"
#include "client/umask_setting.h"
#include "format/format.h"
#include "format/glob.h"
#include "format/inputs.h"
#include "format/splits.h"
#include "storage/hdfs.h"
#include "storage/s3/s3.h"

int job_request_set(struct session *session, const text_list *assignments, struct err *err)
{
    struct settings typed = { 0 };
    int rc = 0;
    VEC_EACH (assignment, assignments)
        if (rc == 0 && (rc = settings_assign(&typed, *assignment, err)) == 0)
            rc = settings_assign(&session->settings, *assignment, err);
    bool names_cluster =
        settings_has(&typed, SETTING_MASTER) || settings_has(&typed, SETTING_SECRET_FILE);
    rc = rc < 0 ? rc : sharing_refuse_in_job(&typed, err);
    settings_free(&typed);
    if (rc < 0)
        return -1;
    if (names_cluster)
        return err_set(err, ERR_INVALID,
                       "%s and %s are for settings files; use --master and --secret-file",
                       setting_name(SETTING_MASTER), setting_name(SETTING_SECRET_FILE));
    if (setting_checks_find_slips(&session->settings, err) < 0 ||
        umask_setting_apply(&session->settings, err) < 0)
        return -1;
    default_storage_complete(&session->settings, &session->arena);
    return 0;
}

int job_request_ship(struct job_request *request, struct session *session, const char *list,
                     struct err *err)
{
    return job_request_ship_into(request, session, list, "", err);
}

int job_request_ship_into(struct job_request *request, struct session *session, const char *list,
                          const char *directory, struct err *err)
{
    struct arena *arena = &session->arena;
    for (char **each = glob_split_list(list, arena); *each; each++) {
        char *alias = access(*each, F_OK) == 0 ? NULL : strrchr(*each, '#');
        if (alias)
            *alias++ = '\0';
        char *path = path_has_scheme(*each) ? storage_resolve(*each, &session->settings, arena, err)
                                            : storage_posix.resolve(*each, arena, err);
        if (!path ||
            shipment_add(&request->files, path,
                         arena_printf(arena, "%s%s", directory, alias ? alias : path_name(path)),
                         arena, err) < 0)
            return err_wrap(err, "file to ship");
    }
    return 0;
}

int job_request_list_inputs(struct job_request *request, struct session *session, struct err *err)
{
    struct input_list list = { .arena = &session->arena, .settings = &session->settings };
    int rc = 0;
    Pb__JobSpec *spec = &request->spec;
    spec->has_operands = true;
    for (size_t i = 0; rc == 0 && i < request->inputs.count; i++, spec->operands++) {
        list.files.count = 0;
        rc = input_list_add(&list, request->inputs.items[i], err);
        VEC_EACH (file, &list.files) {
            (*file)->has_operand = spec->operands != 0;
            (*file)->operand = spec->operands;
            message_append(&session->arena, spec, inputs, *file);
        }
    }
    request->inputs.count = 0;
    if (rc == 0 && list.skipped == 1)
        report_note("skipping %s, as its name starts with _ or .", list.first_skipped);
    else if (rc == 0 && list.skipped)
        report_note("skipping %s and %zu more, as their names start with _ or .",
                    list.first_skipped, list.skipped - 1);
    if (rc == 0)
        input_copies_report(&list);
    input_list_free(&list);
    return rc;
}

void job_spec_add_settings(Pb__JobSpec *spec, const struct settings *settings, struct arena *arena)
{
    VEC_EACH (given, &settings->given) {
        if (strcmp(given->name, setting_name(SETTING_SECRET_FILE)) == 0 ||
            s3_setting_is_secret(given->name))
            continue;
        Pb__Setting *setting = message_new(arena, &pb__setting__descriptor);
        setting->name = given->name;
        setting->value = given->value;
        message_append(arena, spec, settings, setting);
    }
}

static bool is_same_file(const char *path, const struct stat *file)
{
    struct stat other;
    return stat(path, &other) == 0 && other.st_dev == file->st_dev && other.st_ino == file->st_ino;
}

static int check_report_file(const struct job_request *request, struct arena *arena,
                             struct err *err)
{
    const char *path = request->style.report_file;
    if (request->detach)
        return err_set(err, ERR_INVALID,
                       "--report needs the job's end, which --detach does not wait for; run `weft "
                       "job wait JOB --report FILE` afterwards");
    struct stat file;
    bool exists = stat(path, &file) == 0;
    for (size_t i = 0; exists && i < request->spec.n_inputs; i++)
        if (is_same_file(request->spec.inputs[i]->path, &file))
            return err_set(err, ERR_INVALID, "--report would replace %s, an input of the job",
                           path);
    const char *resolved = storage_posix.resolve(path, arena, err);
    if (resolved && strcmp(resolved, request->spec.output) == 0)
        return err_set(err, ERR_INVALID, "--report: %s is the job's output directory", path);
    return report_file_check(path, err);
}

/* Changes nothing outside this process. */
static int complete_spec(struct job_request *request, struct session *session, struct err *err)
{
    Pb__JobSpec *spec = &request->spec;
    struct arena *arena = &session->arena;
    if (request->detach && !session->master)
        return err_set(err, ERR_INVALID,
                       "--detach needs a cluster that outlives this command: give --master");
    default_storage_create(request->output, &session->settings, arena);
    if (task_memory_check(&session->settings, err) < 0 ||
        formats_check(&session->settings, err) < 0 ||
        !(spec->output = storage_resolve(request->output, &session->settings, arena, err)) ||
        storage_of(spec->output)->check_output(spec->output, err) < 0 ||
        job_request_list_inputs(request, session, err) < 0 ||
        (request->style.report_file && check_report_file(request, arena, err) < 0))
        return -1;
    const char *note = job_plan_unsplittable_note(spec, &session->settings, arena);
    if (note)
        report_note("%s", note);

    job_spec_add_settings(spec, &session->settings, arena);
    VEC_EACH (file, &request->files)
        message_append(arena, spec, files, file->resource);
    return 0;
}

char *job_user_name(struct arena *arena)
{
    const struct passwd *account = getpwuid(geteuid());
    return account ? arena_strdup(arena, account->pw_name) : arena_printf(arena, "%u", geteuid());
}

/* The master names an account for a user's token. The umask is always the client's. */
static Pb__Account *job_account(Pb__Account *named, struct arena *arena)
{
    Pb__Account *own = account_of_process(arena);
    if (!named)
        return own;
    named->has_umask = true;
    named->umask = own->umask;
    return named;
}

static int stage(struct job_request *request, struct session *session, Pb__Submission *submission,
                 struct err *err)
{
    Pb__NewJob new_job = PB__NEW_JOB__INIT;
    new_job.task_memory_mb = submission->task_memory_mb;
    new_job.has_task_cores = true;
    new_job.task_cores = submission->task_cores;
    new_job.queue = submission->queue;
    const Pb__NewJobReply *reply =
        session_call(session, &new_job.base, &pb__new_job_reply__descriptor, &session->arena, err);
    if (!reply)
        return -1;
    if (session->master_source) /* it has answered once, so it may only be restarting */
        rpc_client_set_patience(session->client, RPC_PATIENCE_MS);
    Pb__JobSpec *spec = &request->spec;
    const char *name = settings_text(&session->settings, SETTING_JOB_NAME);
    submission->job = reply->job;
    submission->name = (char *)(name ? name : request->name);
    submission->user = job_user_name(&session->arena);
    submission->output = spec->output;
    submission->account = job_account(reply->account, &session->arena);
    staging_place_name(submission, &session->arena);
    spec->staging = submission->staging;
    submission->files = spec->files;
    submission->n_files = spec->n_files;

    if (s3_access_stage(session, spec, submission, err) < 0 ||
        shipment_upload(&request->files, session, reply->job, err) < 0)
        return -1;
    struct buf packed = { 0 };
    message_pack(&spec->base, &packed);
    submission->spec = upload_bytes(session, reply->job, "spec", buf_slice(&packed), err);
    buf_free(&packed);
    return submission->spec ? 0 : -1;
}

static int submit(struct session *session, Pb__Submission *submission, struct err *err)
{
    if (staging_place_create(submission, err) < 0)
        return -1;
    Pb__Submit request = PB__SUBMIT__INIT;
    request.submission = submission;
    bool taken = session_call(session, &request.base, NULL, &session->arena, err);
    rpc_client_set_patience(session->client, 0);
    if (taken)
        return 0;
    staging_place_discard(session, submission); /* if the job was taken after all, it fails */
    return -1;
}

static int run_on_cluster(struct job_request *request, struct session *session,
                          struct private_cluster *private_cluster, Pb__Submission *submission,
                          struct err *err)
{
    if (stage(request, session, submission, err) < 0)
        return -1;
    if (!private_cluster->keeper)
        interrupt_hold();
    private_cluster_will_stage(private_cluster, submission->staging);
    if (submit(session, submission, err) < 0)
        return -1;
    if (request->detach)
        staging_place_detach(submission);
    if (request->detach && request->style.json)
        return printf("{\"id\": \"%s\"}\n", submission->job) < 0;
    if (request->detach)
        return printf("%s\n", submission->job) < 0;
    interrupt_kills_job(session, submission->job);
    int status = follow_job(session, submission->job, &request->style, err);
    const Pb__JobStatus *ended =
        status == 0 && request->review ? await_job(session, submission->job, err) : NULL;
    if (ended && ended->record->report && ended->record->report->counters)
        request->review(ended->record->report->counters);
    return status != 0 && interrupt_received() ? 128 + interrupt_received() : status;
}

static int state_needs(const struct job_request *request, const struct session *session,
                       Pb__Submission *submission, struct err *err)
{
    const struct settings *settings = &session->settings;
    bool has_reducers = request->spec.n_later_steps || !settings_has(settings, SETTING_REDUCES) ||
                        settings_integer(settings, SETTING_REDUCES);
    Pb__TaskKind map = PB__TASK_KIND__MAP, last = has_reducers ? PB__TASK_KIND__REDUCE : map;
    submission->task_memory_mb =
        (uint32_t)max_u64(task_memory_mb(settings, map), task_memory_mb(settings, last));
    submission->has_task_cores = submission->has_priority = true;
    submission->task_cores =
        (uint32_t)max_u64(task_cores(settings, map), task_cores(settings, last));
    if (session->master)
        submission->queue = (char *)job_queue_name(settings);
    return job_check_local_paths(settings, err) < 0
               ? -1
               : job_priority(settings, &submission->priority, err);
}

int job_request_run(struct job_request *request, struct session *session,
                    const struct daemons *daemons, struct err *err)
{
    Pb__Submission submission = PB__SUBMISSION__INIT;
    if (!session->master)
        private_cluster_fit_tasks(&session->settings, request->spec.program);
    if (setting_checks_refuse_absent(&session->settings, err) < 0 ||
        complete_spec(request, session, err) < 0 ||
        state_needs(request, session, &submission, err) < 0)
        return -1;

    struct private_cluster private_cluster = { 0 };
    int status;
    if (session->master) {
        status = session_connect(session, err);
    } else {
        interrupt_hold();
        status = private_cluster_start(&private_cluster, session, daemons, &submission, err);
    }
    if (status == 0)
        status = run_on_cluster(request, session, &private_cluster, &submission, err);
    private_cluster_stop(&private_cluster);
    return status;
}

void job_request_free(struct job_request *request)
{
    vec_free(&request->inputs);
    shipment_free(&request->files);
}
