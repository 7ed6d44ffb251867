/* Publishes a gathering, or makes sure that nothing of it stays. staging.h gives the steps. */
#include <errno.h>

#include "base/fault_point.h"
#include "storage/s3/parallel.h"
#include "storage/s3/staging.h"

#define PUBLISHED "published"
#define WITHDRAWN "withdrawn"
#define MOST_SEALINGS 8

struct commit {
    struct s3_staging staging;
    struct s3_target claim, verdict, success;
    char *success_upload, *success_tag; /* while that is open */
    const Pb__S3Gathering *gathering;
    s3_objects traces;  /* in the staging place */
    s3_objects present; /* in the output */
};

static int commit_open(struct commit *commit, const char *staging, struct err *err)
{
    *commit = (struct commit){ 0 };
    if (s3_staging_open(&commit->staging, staging, err) < 0)
        return -1;
    commit->claim = (struct s3_target){ .path = s3_output_key(&commit->staging, PUBLISHING_MARKER),
                                        .writer = commit->staging.writer,
                                        .only_if_absent = true };
    commit->verdict.path = s3_staging_key(&commit->staging, "verdict");
    commit->verdict.only_if_absent = true;
    commit->success.path = s3_output_key(&commit->staging, SUCCESS_MARKER);
    commit->success.writer = commit->staging.writer;
    return 0;
}

static void forget_success_upload(struct commit *commit)
{
    free(commit->success_upload);
    free(commit->success_tag);
    commit->success_upload = commit->success_tag = NULL;
}

static int commit_close(struct commit *commit, int rc)
{
    if (commit->success_upload)
        (void)s3_upload_abort(commit->success.path, commit->success_upload, &(struct err){ 0 });
    forget_success_upload(commit);
    vec_free(&commit->traces);
    vec_free(&commit->present);
    arena_free(&commit->staging.arena);
    return rc;
}

static int list_below(struct commit *commit, const char *directory, s3_objects *out,
                      struct err *err)
{
    out->count = 0;
    return s3_list(&(struct s3_listing){ .directory = directory, .deep = true }, out,
                   &commit->staging.arena, err);
}

static int holds_claim(const struct commit *commit, struct err *err)
{
    return s3_is_written_by(commit->claim.path, commit->claim.writer, err);
}

/* The first verdict stands. Returns 1 if that is PUBLISHED, else 0, or -1. */
static int decide(struct commit *commit, const char *proposal, struct err *err)
{
    struct s3_target verdict = commit->verdict;
    verdict.writer = proposal;
    if (s3_put(&verdict, s3_body(SLICE_EMPTY), err) == 0)
        return strcmp(proposal, PUBLISHED) == 0;
    return err->sys_errno == EEXIST ? s3_is_written_by(verdict.path, PUBLISHED, err) : -1;
}

/* Losing the upload here is no failure, as seal() begins another. */
static int begin_success_upload(struct commit *commit, struct err *err)
{
    bool was_repeated; /* discarding aborts any other */
    forget_success_upload(commit);
    if (!(commit->success_upload = s3_upload_begin(&commit->success, &was_repeated, err)))
        return -1;
    commit->success_tag = s3_upload_part(commit->success.path, commit->success_upload, 0,
                                         s3_body(SLICE_EMPTY), NULL, err);
    return commit->success_tag || err->sys_errno == ENOENT ? 0 : -1;
}

static int complete_success_upload(struct commit *commit, struct err *err)
{
    fault_point("before-success-marker");
    if (!commit->success_tag)
        return err_sys(err, ENOENT, "the upload of %s", commit->success.path);
    if (s3_upload_complete(&commit->success, commit->success_upload, &commit->success_tag, 1, err) <
        0)
        return -1;
    forget_success_upload(commit);
    return s3_delete(commit->claim.path, err);
}

/* An upload counts only if the job was seen to be alive after it began: then the job's end will
 * abort it. The end of a rival job aborts it too, hence the repeats. */
static int seal(struct commit *commit, struct err *err)
{
    for (int tries = 0; tries < MOST_SEALINGS; tries++) {
        if (tries || !commit->success_upload) {
            int is_held = begin_success_upload(commit, err) < 0 ? -1 : holds_claim(commit, err);
            if (is_held <= 0)
                return is_held;
        }
        if (complete_success_upload(commit, err) == 0)
            return 0;
        if (err->sys_errno != ENOENT)
            break;
    }
    return -1;
}

static int fail_as_taken(const struct commit *commit, struct err *err)
{
    return err_set(err, ERR_INVALID, "output %s was made by someone else while the job ran",
                   commit->staging.output);
}

static int refuse_if_foreign(void *context, size_t index, struct err *err)
{
    const struct commit *commit = context;
    const char *path = commit->present.items[index].path;
    int is_own = strcmp(path, commit->claim.path) == 0
                     ? 1
                     : s3_is_written_by(path, commit->staging.writer, err);
    return is_own < 0 ? -1 : is_own ? 0 : fail_as_taken(commit, err);
}

static int claim(struct commit *commit, struct err *err)
{
    if (s3_put(&commit->claim, s3_body(SLICE_EMPTY), err) < 0)
        return err->sys_errno == EEXIST ? fail_as_taken(commit, err) : -1;
    struct http_reply namesake;
    if (s3_head(commit->staging.output, &namesake, err) == 0)
        return fail_as_taken(commit, err);
    if (list_below(commit, commit->staging.output, &commit->present, err) < 0)
        return -1;
    return parallel_each(commit->present.count, refuse_if_foreign, commit, err);
}

static int compare_name(const void *name, const void *object)
{
    return strcmp(name, ((const struct s3_object *)object)->name);
}

static const struct s3_object *find_present(const struct commit *commit, const char *name)
{
    return commit->present.count ? bsearch(name, commit->present.items, commit->present.count,
                                           sizeof(struct s3_object), compare_name)
                                 : NULL;
}

static int put_in_place(void *context, size_t index, struct err *err)
{
    const struct commit *commit = context;
    const Pb__S3File *file = commit->gathering->files[index];
    struct arena arena = { 0 };
    struct s3_target target = { .path = arena_printf(&arena, "%s/%s", commit->staging.output,
                                                     file->name),
                                .writer = commit->staging.writer,
                                .only_if_absent = true };
    struct s3_object staged = {
        .path = arena_printf(&arena, "%s/%s/%s", commit->staging.path, file->attempt, file->name),
        .size = file->size,
        .version = file->version,
    };
    int rc = 0;
    if (!find_present(commit, file->name))
        rc = file->upload_id ? s3_upload_complete(&target, file->upload_id, file->part_tags,
                                                  file->n_part_tags, err)
                             : s3_copy(&staged, &target, err);
    if (rc < 0 && err->sys_errno == EEXIST)
        (void)fail_as_taken(commit, err);
    else if (rc < 0 && err->sys_errno == ENOENT)
        err_format(err, ERR_NOT_FOUND,
                   "the upload of %s is gone; does a rule of the bucket abort uploads too soon?",
                   target.path);
    arena_free(&arena);
    if (rc == 0)
        fault_point("after-completing-upload");
    return rc;
}

/* The upload of _SUCCESS begins beside the files' completions, so that it costs little time. */
static int put_in_place_or_begin_success(void *commit, size_t index, struct err *err)
{
    return index ? put_in_place(commit, index - 1, err) : begin_success_upload(commit, err);
}

/* Someone may have removed files meanwhile. Amazon may also report a completion as done, and make
 * no object, if its key was deleted after the upload began. */
static int check_whole(struct commit *commit, struct err *err)
{
    if (list_below(commit, commit->staging.output, &commit->present, err) < 0)
        return -1;
    for (size_t i = 0; i < commit->gathering->n_files; i++) {
        const Pb__S3File *file = commit->gathering->files[i];
        const struct s3_object *found = find_present(commit, file->name);
        if (found && found->size == file->size)
            continue;
        (void)s3_put(&commit->claim, s3_body(SLICE_EMPTY), err); /* the rest goes only with that */
        return err_set(err, ERR_INVALID, "%s/%s was removed or replaced while the job published it",
                       commit->staging.output, file->name);
    }
    return 0;
}

static int remove_if_own(void *context, size_t index, struct err *err)
{
    const struct commit *commit = context;
    const char *path = commit->present.items[index].path;
    if (strcmp(path, commit->claim.path) == 0)
        return 0;
    int is_own = s3_is_written_by(path, commit->staging.writer, err);
    return is_own > 0 ? s3_delete(path, err) : is_own;
}

static int roll_back(struct commit *commit, struct err *err)
{
    if (list_below(commit, commit->staging.output, &commit->present, err) < 0 ||
        parallel_each(commit->present.count, remove_if_own, commit, err) < 0)
        return -1;
    return s3_delete(commit->claim.path, err);
}

/* Sees a verdict through. Without the claim, that has been done, or nothing was ever begun. */
static int settle(struct commit *commit, bool is_published, struct err *err)
{
    int is_held = holds_claim(commit, err);
    return is_held <= 0 ? is_held : is_published ? seal(commit, err) : roll_back(commit, err);
}

static int publish(struct commit *commit, uint32_t epoch, struct err *err)
{
    struct http_reply verdict;
    if (s3_head(commit->verdict.path, &verdict, err) == 0)
        return strcmp(verdict.writer, PUBLISHED) == 0
                   ? settle(commit, true, err)
                   : err_set(err, ERR_NOT_FOUND, "the output could not be published");
    if (err->sys_errno != ENOENT)
        return -1;
    commit->gathering = s3_read_gathering(commit->staging.path, epoch, &commit->staging.arena, err);
    if (!commit->gathering || claim(commit, err) < 0 ||
        parallel_each(commit->gathering->n_files + 1, put_in_place_or_begin_success, commit, err) <
            0 ||
        check_whole(commit, err) < 0)
        return -1;
    int is_published = decide(commit, PUBLISHED, err);
    if (is_published == 0)
        return err_set(err, ERR_NOT_FOUND, "the output was withdrawn");
    return is_published < 0 || s3_staging_check(commit->staging.path, err) < 0 ? -1
                                                                               : seal(commit, err);
}

/* For an AppMaster that was held up until others had ended its job. */
static void take_back_late_marks(struct commit *commit)
{
    struct err err;
    if (s3_staging_check(commit->staging.path, &err) == 0 || err.kind != ERR_NOT_FOUND)
        return;
    /* While more is there, whoever is discarding the place still needs both. */
    if (list_below(commit, commit->staging.path, &commit->traces, &err) == 0 &&
        commit->traces.count <= 1) {
        (void)s3_delete(commit->verdict.path, &err);
        if (holds_claim(commit, &err) > 0)
            (void)s3_delete(commit->claim.path, &err);
    }
}

int s3_publish(const char *staging, const Pb__CommitRecord *record, const char *output,
               struct err *err)
{
    (void)output; /* the staging place's name tells it */
    struct commit commit;
    int rc = commit_open(&commit, staging, err);
    if (rc == 0 && (rc = publish(&commit, record->epoch, err)) < 0)
        take_back_late_marks(&commit);
    return commit_close(&commit, rc);
}

/* With its uploads aborted, an AppMaster that is still at work can add nothing behind our back. */
static int abort_uploads(struct commit *commit, struct err *err)
{
    if (list_below(commit, commit->staging.path, &commit->traces, err) < 0)
        return -1;
    return s3_abort_uploads(&commit->staging, &commit->traces, err);
}

static int withdraw(struct commit *commit, struct err *err)
{
    int is_published =
        s3_staging_check(commit->staging.path, err) < 0 ? -1 : decide(commit, WITHDRAWN, err);
    if (is_published < 0 || (!is_published && abort_uploads(commit, err) < 0) ||
        settle(commit, is_published, err) < 0)
        return -1;
    return is_published ? err_set(err, ERR_STALE, "%s has been published", commit->staging.output)
                        : 0;
}

int s3_withdraw(const char *staging, const Pb__CommitRecord *record, struct err *err)
{
    (void)record; /* a job has one final gathering */
    struct commit commit;
    int rc = commit_open(&commit, staging, err);
    if (rc == 0 && (rc = withdraw(&commit, err)) < 0)
        take_back_late_marks(&commit);
    return commit_close(&commit, rc);
}

static bool has_trace(const struct commit *commit, const char *start)
{
    VEC_EACH (trace, &commit->traces)
        if (text_starts_with(trace->name, start))
            return true;
    return false;
}

/* A job can end in the middle of its commit, as when its private cluster is killed. */
static int discard(struct commit *commit, struct err *err)
{
    struct s3_staging *staging = &commit->staging;
    if (s3_delete(s3_staging_key(staging, STAGING_MARKER), err) < 0 ||
        abort_uploads(commit, err) < 0)
        return -1;
    int is_held = has_trace(commit, GATHERING_PREFIX) ? holds_claim(commit, err) : 0;
    if (is_held < 0)
        return -1;
    if (is_held) { /* until the claim goes, others may begin uploads of _SUCCESS */
        int is_published = decide(commit, WITHDRAWN, err);
        if (is_published < 0 || settle(commit, is_published, err) < 0 ||
            (is_published && abort_uploads(commit, err) < 0))
            return -1;
    }
    if ((is_held || has_trace(commit, "staged/")) &&
        list_below(commit, staging->path, &commit->traces, err) < 0)
        return -1;
    return s3_delete_all(&commit->traces, err);
}

int s3_discard(const char *staging, struct err *err)
{
    s3_close_journal();
    struct commit commit;
    int rc = commit_open(&commit, staging, err) < 0 ? -1 : discard(&commit, err);
    return commit_close(&commit, rc < 0 ? err_wrap(err, "remove %s", staging) : 0);
}
