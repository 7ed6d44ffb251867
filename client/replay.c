#include "client/replay.h"

#include "base/account.h"
#include "base/bundle.h"
#include "base/file.h"
#include "base/ids.h"
#include "client/job_files.h"
#include "client/private_cluster.h"
#include "client/report.h"
#include "storage/s3/s3.h"

struct replay {
    struct session *origin;
    const Pb__JobRecord *record;
    const char *dir; /* for the job's files, and the output that nobody wants */
    struct session session;
    struct job_request request;
    Pb__Replay target;
};

static int choose_attempt(struct replay *replay, const char *name, struct err *err)
{
    const Pb__JobRecord *record = replay->record;
    const char *job = record->submission->job;
    struct attempt_id id;
    if (record->state != PB__JOB_STATE__FAILED || !record->report || !record->report->n_failures)
        return err_set(err, ERR_INVALID,
                       "%s was not failed by a task, so there is nothing to replay", job);
    if (job_has_named_user(record->submission) &&
        replay->origin->credential.holder.role != ROLE_USER)
        return err_set(err, ERR_DENIED,
                       "replaying %s would run code of %s with your rights; do it under that "
                       "user's account and token",
                       job, record->submission->user);
    if (record->step)
        return err_set(err, ERR_INVALID,
                       "%s failed past its first step, and the input of that step is gone", job);
    if (!name)
        id = attempt_id_of(report_fatal_failure(record)->id);
    else if (!attempt_name_parse(name, job, &id))
        return err_set(err, ERR_INVALID, "%s is not an attempt of %s", name, job);
    if (id.kind != PB__TASK_KIND__SAMPLE &&
        id.task >=
            (id.kind == PB__TASK_KIND__MAP ? record->report->maps : record->report->reduces)->tasks)
        return err_set(err, ERR_INVALID, "%s has no such task as %s", job, name);
    Pb__AttemptId attempt = attempt_id_message(id);
    replay->target.attempt = message_clone(&replay->session.arena, &attempt.base);
    replay->target.planned_slots = record->report->planned_slots;
    return 0;
}

/* `wanted` is the file in it to name, if it is gone. */
static int read_kept(const struct replay *replay, struct bundle bundle, const Pb__Resource *wanted,
                     struct buf *out, struct err *err)
{
    int rc =
        job_files_read(replay->origin, replay->record->submission->job, bundle.sha256, out, err);
    if (rc < 0 ? err->kind != ERR_NOT_FOUND : out->size == bundle.size)
        return rc;
    return err_set(err, ERR_NOT_FOUND,
                   "the job's file %s was too large or too old to keep; give it with --files",
                   wanted->name);
}

static int restore_spec(struct replay *replay, struct err *err)
{
    struct buf packed = { 0 };
    const Pb__Submission *job = replay->record->submission;
    const Pb__JobSpec *spec =
        read_kept(replay, bundle_of_one(&job->spec), job->spec, &packed, err) < 0
            ? NULL
            : message_unpack(&replay->session.arena, &pb__job_spec__descriptor, buf_slice(&packed),
                             err);
    buf_free(&packed);
    if (!spec)
        return -1;
    struct settings *settings = &replay->session.settings;
    /* The job's credentials were not kept, so it gets those of this command. */
    VEC_EACH (given, &replay->origin->settings.given)
        if (s3_setting_is_secret(given->name) &&
            settings_set(settings, given->name, given->value, err) < 0)
            return -1;
    s3_configure(&(struct s3_setup){ .settings = settings });
    for (size_t i = 0; i < spec->n_settings; i++)
        if (settings_set(settings, spec->settings[i]->name, spec->settings[i]->value, err) < 0)
            return -1;
    settings_put(settings, SETTING_MAP_MAX_ATTEMPTS, "1");
    settings_put(settings, SETTING_REDUCE_MAX_ATTEMPTS, "1");
    settings_put(settings, SETTING_SLOW_START, "1"); /* idle reducers would end the job early */
    Pb__JobSpec *again = &replay->request.spec;
    *again = *spec;
    again->n_settings = again->n_files = 0; /* submitting fills these in */
    again->replay = &replay->target;
    return 0;
}

static int restore_file(struct replay *replay, const char *name, struct slice bytes,
                        struct err *err)
{
    struct arena *arena = &replay->session.arena;
    shipment *files = &replay->request.files;
    const char *path = arena_printf(arena, "%s/file-%zu", replay->dir, files->count);
    return file_create(path, 0600, bytes, err) < 0 ? -1
                                                   : shipment_add(files, path, name, arena, err);
}

/* Those of its files that have no replacement. */
static int restore_bundle(struct replay *replay, struct bundle bundle, struct err *err)
{
    struct buf bytes = { 0 };
    uint64_t offset = 0;
    int rc = 0;
    for (size_t i = 0; rc == 0 && i < bundle.count; offset += bundle.files[i++]->size) {
        const Pb__Resource *file = bundle.files[i];
        if (shipment_find(&replay->request.files, file->name))
            continue;
        if (!bytes.size)
            rc = read_kept(replay, bundle, file, &bytes, err);
        if (rc == 0)
            rc = restore_file(replay, file->name,
                              (struct slice){ buf_slice(&bytes).data + offset, file->size }, err);
    }
    buf_free(&bytes);
    return rc;
}

static int restore_files(struct replay *replay, const text_list *replacements, struct err *err)
{
    VEC_EACH (list, replacements)
        if (job_request_ship(&replay->request, &replay->session, *list, err) < 0)
            return -1;
    const Pb__Submission *submission = replay->record->submission;
    size_t given = replay->request.files.count;
    int rc = 0;
    for (struct bundle bundle = { 0 }; rc == 0 && bundle_next(submission, &bundle);)
        rc = restore_bundle(replay, bundle, err);
    if (given && submission->n_files && replay->request.files.count == given + submission->n_files)
        report_note("--files replaces none of the job's files; to replace %s, write PATH#%s",
                    submission->files[0]->name, submission->files[0]->name);
    return rc;
}

int replay_attempt(struct session *origin, const Pb__JobRecord *record, const char *attempt,
                   const text_list *files, bool json, const struct daemons *daemons,
                   struct err *err)
{
    struct replay replay = { .origin = origin, .record = record, .target = PB__REPLAY__INIT };
    int status = -1;
    if (choose_attempt(&replay, attempt, err) == 0 && restore_spec(&replay, err) == 0 &&
        (replay.dir = private_directory(&replay.session, err)) &&
        restore_files(&replay, files, err) == 0) {
        replay.request.name = record->submission->name;
        replay.request.output = arena_printf(&replay.session.arena, "%s/output", replay.dir);
        replay.request.style.json = json;
        replay.request.style.replayed = replay.target.attempt;
        status = job_request_run(&replay.request, &replay.session, daemons, err);
    }
    struct err ignored;
    if (replay.dir)
        (void)dir_remove(replay.dir, &ignored);
    job_request_free(&replay.request);
    session_free(&replay.session);
    return status;
}
