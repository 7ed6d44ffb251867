/* Aborts the uploads that a job left open. An attempt that was killed never told its upload's id,
 * so they are found by key. Another job that is after the same output uploads to the same keys, and
 * a listing does not say whose an upload is. On such a key only known uploads are aborted; the job
 * that ends last has no rival, and aborts all. */
#include <errno.h>

#include "base/file.h"
#include "storage/s3/parallel.h"
#include "storage/s3/staging.h"

struct note {
    const char *key; /* the path that was uploaded to */
    const struct s3_object *object;
};

/* The notes for one key. */
struct key_notes {
    const struct note *notes;
    size_t count;
    s3_upload_ids open;
    bool has_rival;
    struct arena arena;
};

struct sweep {
    struct s3_staging *staging;
    VEC(struct note) notes;     /* by key */
    VEC(struct key_notes) keys; /* likewise */
};

static int compare_notes(const void *a, const void *b)
{
    return strcmp(((const struct note *)a)->key, ((const struct note *)b)->key);
}

static int compare_key(const void *key, const void *item)
{
    return strcmp(key, ((const struct key_notes *)item)->notes->key);
}

static void group_notes(struct sweep *sweep, const s3_objects *traces)
{
    struct s3_staging *staging = sweep->staging;
    VEC_EACH (object, traces) {
        struct s3_trace trace = s3_trace_of(object->name, &staging->arena);
        /* A staged file is copied to the output, in an upload too. */
        if (trace.kind == TRACE_HELD_NOTE || trace.kind == TRACE_STAGED_FILE)
            vec_push(&sweep->notes, (struct note){ s3_output_key(staging, trace.file), object });
        if (text_starts_with(object->name, GATHERING_PREFIX))
            vec_push(&sweep->notes,
                     (struct note){ s3_output_key(staging, SUCCESS_MARKER), object });
        if (trace.kind == TRACE_STAGED_NOTE)
            vec_push(
                &sweep->notes,
                (struct note){ s3_staging_key(staging, strchr(object->name, '/') + 1), object });
    }
    if (sweep->notes.count)
        qsort(sweep->notes.items, sweep->notes.count, sizeof(struct note), compare_notes);
    VEC_EACH (note, &sweep->notes) {
        if (note == sweep->notes.items || compare_notes(note - 1, note) != 0)
            vec_push(&sweep->keys, (struct key_notes){ .notes = note });
        sweep->keys.items[sweep->keys.count - 1].count++;
    }
}

static int list_open(void *context, size_t index, struct err *err)
{
    struct key_notes *key = &((struct sweep *)context)->keys.items[index];
    return s3_upload_list(key->notes->key, &key->open, &key->arena, err);
}

static int mark_keys_of_rival(struct sweep *sweep, const char *rival, struct err *err)
{
    struct arena *arena = &sweep->staging->arena;
    if (s3_staging_check(rival, err) < 0)
        return err->kind == ERR_NOT_FOUND ? 0 : -1;
    s3_objects objects = { 0 };
    int rc =
        s3_list(&(struct s3_listing){ .directory = rival, .deep = true }, &objects, arena, err);
    VEC_EACH (object, &objects) {
        struct s3_trace trace = s3_trace_of(object->name, arena);
        struct key_notes *key =
            trace.file ? bsearch(s3_output_key(sweep->staging, trace.file), sweep->keys.items,
                                 sweep->keys.count, sizeof *key, compare_key)
                       : NULL;
        if (key)
            key->has_rival = true;
    }
    vec_free(&objects);
    return rc;
}

/* A rival writes its note before its upload begins, so this must follow the listing of those. */
static int find_rivals(struct sweep *sweep, struct err *err)
{
    struct s3_staging *staging = sweep->staging;
    struct s3_listing listing = { .directory = staging->parent, .start = WRITER_PREFIX };
    s3_objects places = { 0 };
    int rc = s3_list(&listing, &places, &staging->arena, err);
    VEC_EACH (place, &places) {
        const char *rival =
            arena_printf(&staging->arena, "%s%s", place->path, path_name(staging->output));
        if (rc == 0 && strcmp(rival, staging->path) != 0)
            rc = mark_keys_of_rival(sweep, rival, err);
    }
    vec_free(&places);
    return rc;
}

static int abort_known(struct key_notes *key, struct err *err)
{
    for (const struct note *note = key->notes; note < key->notes + key->count; note++) {
        if (!note->object->size || !text_starts_with(note->object->name, "held/"))
            continue;
        const Pb__S3File *file =
            s3_get_message(note->object->path, &pb__s3_file__descriptor, &key->arena, err);
        if (!file && err->sys_errno != ENOENT)
            return -1;
        if (file && file->upload_id && s3_upload_abort(note->key, file->upload_id, err) < 0)
            return -1;
    }
    return 0;
}

static int abort_open(void *context, size_t index, struct err *err)
{
    struct key_notes *key = &((struct sweep *)context)->keys.items[index];
    if (key->has_rival)
        return abort_known(key, err);
    VEC_EACH (id, &key->open)
        if (s3_upload_abort(key->notes->key, *id, err) < 0)
            return -1;
    return 0;
}

int s3_abort_uploads(struct s3_staging *staging, const s3_objects *traces, struct err *err)
{
    struct sweep sweep = { .staging = staging };
    group_notes(&sweep, traces);
    int rc = parallel_each(sweep.keys.count, list_open, &sweep, err);
    bool may_list = rc == 0 || err->sys_errno != EACCES, any_open = false;
    VEC_EACH (key, &sweep.keys) {
        any_open |= key->open.count != 0;
        key->has_rival = !may_list; /* then the known ones are all that can be done */
    }
    if (rc == 0 && any_open)
        rc = find_rivals(&sweep, err);
    if ((rc == 0 && any_open) || !may_list)
        rc = parallel_each(sweep.keys.count, abort_open, &sweep, err);
    VEC_EACH (key, &sweep.keys) {
        vec_free(&key->open);
        arena_free(&key->arena);
    }
    vec_free(&sweep.keys);
    vec_free(&sweep.notes);
    return rc;
}
