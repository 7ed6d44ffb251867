/* Finds what attempts wrote, and records which of it counts. */
#include <pthread.h>

#include "base/message.h"
#include "storage/s3/parallel.h"
#include "storage/s3/staging.h"

/* An attempt that left any trace, and one of its files if that is whole. */
struct finding {
    const char *attempt;
    const char *note; /* from which `file` is still to be read */
    Pb__S3File *file;
};

struct survey {
    struct arena arena;
    pthread_mutex_t lock;
    VEC(struct finding) findings; /* by attempt */
};

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static int read_note(void *context, size_t index, struct err *err)
{
    struct survey *survey = context;
    struct finding *finding = &survey->findings.items[index];
    if (!finding->note)
        return 0;
    struct arena arena = { 0 };
    const Pb__S3File *file = s3_get_message(finding->note, &pb__s3_file__descriptor, &arena, err);
    (void)pthread_mutex_lock(&survey->lock);
    finding->file = file ? message_clone(&survey->arena, &file->base) : NULL;
    (void)pthread_mutex_unlock(&survey->lock);
    arena_free(&arena);
    return file ? 0 : -1;
}

static int make_survey(struct survey *survey, const char *staging, struct err *err)
{
    struct arena *arena = &survey->arena;
    s3_objects objects = { 0 };
    int rc =
        s3_list(&(struct s3_listing){ .directory = staging, .deep = true }, &objects, arena, err);
    VEC_EACH (object, &objects) {
        struct s3_trace trace = s3_trace_of(object->name, arena);
        struct finding finding = { .attempt = trace.attempt };
        if (trace.kind == TRACE_HELD_NOTE && object->size)
            finding.note = object->path;
        if (trace.kind == TRACE_STAGED_FILE) {
            finding.file = message_new(arena, &pb__s3_file__descriptor);
            finding.file->attempt = (char *)trace.attempt;
            finding.file->name = (char *)trace.file;
            finding.file->size = object->size;
            finding.file->version = (char *)object->version;
        }
        if (trace.attempt)
            vec_push(&survey->findings, finding);
    }
    vec_free(&objects);
    if (rc < 0 || !survey->findings.count)
        return rc;
    qsort(survey->findings.items, survey->findings.count, sizeof(struct finding), compare_texts);
    return parallel_each(survey->findings.count, read_note, survey, err);
}

static void survey_free(struct survey *survey)
{
    vec_free(&survey->findings);
    arena_free(&survey->arena);
}

/* Appends the attempt's files. */
static int find_files(struct survey *survey, const char *attempt, Pb__S3Gathering *out,
                      struct err *err)
{
    const struct finding *first = survey->findings.items;
    const struct finding *found =
        first ? bsearch(&attempt, first, survey->findings.count, sizeof *first, compare_texts)
              : NULL;
    if (!found)
        return err_set(err, ERR_NOT_FOUND, "the files of %s are gone from the store", attempt);
    while (found > first && strcmp(found[-1].attempt, attempt) == 0)
        found--;
    for (; found < first + survey->findings.count && !strcmp(found->attempt, attempt); found++)
        if (found->file)
            message_append(&survey->arena, out, files, found->file);
    return 0;
}

/* An AppMaster asks, as it starts, about each task that its predecessors saw end: one survey
 * answers for all. */
int s3_measure(const char *staging, const char *attempt, uint64_t *size, struct err *err)
{
    static struct survey survey = { .lock = PTHREAD_MUTEX_INITIALIZER };
    static struct err failure;
    static bool is_made;
    if (!is_made && make_survey(&survey, staging, err) < 0)
        failure = *err;
    is_made = true;
    Pb__S3Gathering own = PB__S3_GATHERING__INIT;
    if (err_forward(err, &failure) < 0 || find_files(&survey, attempt, &own, err) < 0)
        return -1;
    *size = 0;
    for (size_t i = 0; i < own.n_files; i++)
        *size += own.files[i]->size;
    return 0;
}

static int compare_files(const void *a, const void *b)
{
    return strcmp((*(Pb__S3File *const *)a)->name, (*(Pb__S3File *const *)b)->name);
}

static int sort_by_name(Pb__S3Gathering *gathering, struct err *err)
{
    Pb__S3File **files = gathering->files;
    if (files)
        qsort(files, gathering->n_files, sizeof(Pb__S3File *), compare_files);
    for (size_t i = 0; files && i < gathering->n_files; i++) {
        if (strcmp(files[i]->name, SUCCESS_MARKER) == 0 ||
            !strcmp(files[i]->name, PUBLISHING_MARKER))
            return err_set(err, ERR_INVALID, "a task wrote %s, which is for weft to write",
                           files[i]->name);
        if (i && compare_files(&files[i - 1], &files[i]) == 0)
            return err_set(err, ERR_INVALID,
                           "two tasks wrote an output file named %s; put the task's number in its "
                           "name",
                           files[i]->name);
    }
    return 0;
}

static char *gathering_path(const char *staging, uint32_t epoch, struct arena *arena)
{
    return arena_printf(arena, "%s/" GATHERING_PREFIX "%u", staging, epoch);
}

int s3_gather(const char *staging, const struct id_text *attempts, size_t count,
              Pb__CommitRecord *commit, struct err *err)
{
    struct survey survey = { .lock = PTHREAD_MUTEX_INITIALIZER };
    Pb__S3Gathering gathering = PB__S3_GATHERING__INIT;
    int rc = make_survey(&survey, staging, err);
    for (size_t i = 0; rc == 0 && i < count; i++)
        rc = find_files(&survey, attempts[i].text, &gathering, err);
    if (rc == 0 && (rc = sort_by_name(&gathering, err)) == 0) {
        struct buf packed = { 0 };
        struct s3_target target = { .path = gathering_path(staging, commit->epoch, &survey.arena) };
        message_pack(&gathering.base, &packed);
        rc = s3_staging_put(staging, &target, buf_slice(&packed), err);
        buf_free(&packed);
    }
    commit->identity = 0; /* its objects name their writer */
    survey_free(&survey);
    return rc;
}

Pb__S3Gathering *s3_read_gathering(const char *staging, uint32_t epoch, struct arena *arena,
                                   struct err *err)
{
    return s3_get_message(gathering_path(staging, epoch, arena), &pb__s3_gathering__descriptor,
                          arena, err);
}

int s3_list_gathered(const char *staging, uint32_t epoch, storage_children *out,
                     struct arena *arena, struct err *err)
{
    const Pb__S3Gathering *gathering = s3_read_gathering(staging, epoch, arena, err);
    for (size_t i = 0; gathering && i < gathering->n_files; i++) {
        const Pb__S3File *file = gathering->files[i];
        if (!file->version)
            continue;
        struct storage_entry *entry = arena_array(arena, struct storage_entry, 1);
        *entry = (struct storage_entry){ .kind = ENTRY_FILE, .size = file->size };
        (void)snprintf(entry->version, sizeof entry->version, "%s", file->version);
        char *path = arena_printf(arena, "%s/%s/%s", staging, file->attempt, file->name);
        vec_push(out, (struct storage_child){ path, file->name, entry });
    }
    return gathering ? 0 : -1;
}

static bool is_gathered(const Pb__S3Gathering *gathering, struct s3_trace trace)
{
    Pb__S3File wanted = { .name = (char *)trace.file }, *key = &wanted;
    Pb__S3File **found = gathering->files ? bsearch(&key, gathering->files, gathering->n_files,
                                                    sizeof(Pb__S3File *), compare_files)
                                          : NULL;
    return found && trace.attempt && strcmp((*found)->attempt, trace.attempt) == 0;
}

void s3_forget_steps(const char *path, uint32_t epoch)
{
    struct s3_staging staging;
    struct err ignored; /* all of it goes with the job in any case */
    s3_objects objects = { 0 }, old = { 0 };
    const Pb__S3Gathering *kept = s3_staging_open(&staging, path, &ignored) < 0
                                      ? NULL
                                      : s3_read_gathering(path, epoch, &staging.arena, &ignored);
    if (kept)
        (void)s3_list(&(struct s3_listing){ .directory = path, .deep = true }, &objects,
                      &staging.arena, &ignored);
    VEC_EACH (object, &objects) {
        struct s3_trace trace = s3_trace_of(object->name, &staging.arena);
        const char *dash = strchr(object->name, '-');
        uint64_t written_by = trace.attempt ? epoch_in_name(trace.attempt)
                              : dash        ? strtoull(dash + 1, NULL, 10)
                                            : UINT64_MAX;
        /* Later attempts upload to the same keys as held ones, so those wait for the job's end. */
        bool is_kept = trace.kind == TRACE_HELD_NOTE || strcmp(object->name, STAGING_MARKER) == 0 ||
                       (trace.kind == TRACE_STAGED_FILE && is_gathered(kept, trace)) ||
                       (text_starts_with(object->name, GATHERING_PREFIX) && written_by == epoch);
        if (written_by <= epoch && !is_kept)
            vec_push(&old, *object);
    }
    if (s3_abort_uploads(&staging, &old, &ignored) == 0)
        (void)s3_delete_all(&old, &ignored);
    vec_free(&old);
    vec_free(&objects);
    arena_free(&staging.arena);
}
