#include "client/shipping.h"

#include <search.h>

#include "base/bundle.h"
#include "base/file.h"
#include "proto/master.pb-c.h"
#include "storage/storage.h"

#define MOST_FILES 50000

static ssize_t read_piece(struct byte_source *source, char *piece, struct err *err)
{
    size_t size = 0;
    for (ssize_t got = 1; got && size < RPC_CHUNK_BYTES; size += (size_t)got)
        if ((got = source->read(source, piece + size, RPC_CHUNK_BYTES - size, err)) < 0)
            return -1;
    return (ssize_t)size;
}

/* Calls `take` for each piece of the file, and once for an empty file. */
static int for_each_piece(const struct shipped_file *file,
                          int (*take)(void *, struct slice, struct err *), void *context,
                          struct err *err)
{
    if (!file->seen)
        return take(context, SLICE_EMPTY, err);
    struct byte_source *source = storage_of(file->path)->open(file->seen, 0, file->seen->size, err);
    if (!source)
        return err_wrap(err, "%s", file->path);
    char *piece = xmalloc(RPC_CHUNK_BYTES);
    int rc = 0;
    for (ssize_t got = RPC_CHUNK_BYTES; rc == 0 && got == RPC_CHUNK_BYTES;) {
        got = read_piece(source, piece, err);
        rc = got < 0 ? err_wrap(err, "%s", file->path)
                     : take(context, (struct slice){ piece, (size_t)got }, err);
    }
    free(piece);
    if (source->close(source, rc < 0 ? &(struct err){ 0 } : err) < 0 && rc == 0)
        rc = err_wrap(err, "%s", file->path);
    return rc;
}

static int hash_piece(void *hasher, struct slice piece, struct err *err)
{
    (void)err;
    hasher_add(hasher, piece);
    return 0;
}

static Pb__Resource *describe(const char *name, struct hasher *hasher, uint64_t size,
                              struct arena *arena)
{
    Pb__Resource *resource = message_new(arena, &pb__resource__descriptor);
    resource->name = arena_strdup(arena, name);
    resource->sha256 = arena_strdup(arena, hasher_finish(hasher).text);
    resource->size = size;
    return resource;
}

struct position {
    const char *name;
    size_t index;
};

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const struct position *)a)->name, ((const struct position *)b)->name);
}

const struct shipped_file *shipment_find(const shipment *files, const char *name)
{
    struct position *const *found =
        tfind(&(struct position){ .name = name }, &files->by_name, compare_names);
    return found ? &files->items[(*found)->index] : NULL;
}

static void append(shipment *files, struct shipped_file file)
{
    struct position *position = xmalloc(sizeof *position);
    *position = (struct position){ file.resource->name, files->count };
    if (!tsearch(position, &files->by_name, compare_names))
        abort();
    vec_push(files, file);
}

void shipment_free(shipment *files)
{
    tdestroy(files->by_name, free);
    files->by_name = NULL;
    vec_free(files);
}

static int add_file(shipment *files, const char *path, const char *name,
                    const struct storage_entry *entry, struct arena *arena, struct err *err)
{
    struct shipped_file file = { .path = path,
                                 .seen =
                                     entry->size ? storage_input_file(path, entry, arena) : NULL };
    struct hasher *hasher = hasher_new();
    int rc = for_each_piece(&file, hash_piece, hasher, err);
    file.resource = describe(name, hasher, entry->size, arena);
    if (rc < 0)
        return -1;
    const struct shipped_file *earlier = shipment_find(files, name);
    if (earlier) {
        if (strcmp(earlier->resource->sha256, file.resource->sha256) == 0)
            return 0;
        return err_set(err, ERR_INVALID, "%s and %s would both be %s; write PATH#NAME for one",
                       earlier->path, path, name);
    }
    if (files->count == MOST_FILES)
        return err_set(err, ERR_INVALID, "a job can ship %d files; put them in an archive",
                       MOST_FILES);
    append(files, file);
    return 0;
}

static int add_tree(shipment *files, const struct storage_child *top, const char *name,
                    struct arena *arena, struct err *err)
{
    struct storage_entry entry;
    if (storage_inspect_child(top, &entry, err) < 0)
        return -1;
    if (!path_stays_inside(name))
        return err_set(err, ERR_INVALID, "'%s' cannot be the name of %s; write PATH#NAME", name,
                       top->path);
    if (entry.kind == ENTRY_FILE)
        return add_file(files, top->path, name, &entry, arena, err);
    storage_children children = { 0 };
    int rc = storage_scan(top->path, "", &children, arena, err);
    if (rc == 0 && !children.count)
        rc = add_file(files, top->path, arena_printf(arena, "%s/" EMPTY_DIRECTORY_MARK, name),
                      &(struct storage_entry){ 0 }, arena, err);
    VEC_EACH (child, &children)
        if (rc == 0)
            rc =
                add_tree(files, child, arena_printf(arena, "%s/%s", name, child->name), arena, err);
    vec_free(&children);
    return rc;
}

int shipment_add(shipment *files, const char *path, const char *name, struct arena *arena,
                 struct err *err)
{
    return add_tree(files, &(struct storage_child){ .path = (char *)path }, name, arena, err);
}

struct upload {
    struct session *session;
    Pb__Upload request;
};

static struct upload upload_of(struct session *session, char *job, const Pb__Resource *resource)
{
    struct upload upload = { session, PB__UPLOAD__INIT };
    upload.request.job = job;
    upload.request.sha256 = resource->sha256;
    return upload;
}

static int upload_piece(void *context, struct slice piece, struct err *err)
{
    struct upload *upload = context;
    upload->request.data = field_of_slice(piece);
    if (!session_call(upload->session, &upload->request.base, NULL, &upload->session->arena, err))
        return -1;
    upload->request.offset += piece.size;
    return 0;
}

Pb__Resource *upload_bytes(struct session *session, char *job, char *name, struct slice bytes,
                           struct err *err)
{
    struct hasher *hasher = hasher_new();
    hasher_add(hasher, bytes);
    Pb__Resource *resource = describe(name, hasher, bytes.size, &session->arena);
    struct upload upload = upload_of(session, job, resource);
    do {
        struct slice piece = { bytes.data, min_u64(bytes.size, RPC_CHUNK_BYTES) };
        if (upload_piece(&upload, piece, err) < 0)
            return NULL;
        bytes = slice_from(bytes, piece.size);
    } while (bytes.size);
    return resource;
}

static int gather_piece(void *bytes, struct slice piece, struct err *err)
{
    (void)err;
    buf_append(bytes, piece);
    return 0;
}

static int upload_bundle(const struct shipped_file *files, size_t count, struct session *session,
                         char *job, struct err *err)
{
    if (count == 1) {
        struct upload upload = upload_of(session, job, files->resource);
        return for_each_piece(files, upload_piece, &upload, err);
    }
    struct buf bytes = { 0 };
    int rc = 0;
    for (size_t i = 0; rc == 0 && i < count; i++)
        rc = for_each_piece(&files[i], gather_piece, &bytes, err);
    const Pb__Resource *whole =
        rc < 0 ? NULL : upload_bytes(session, job, "", buf_slice(&bytes), err);
    buf_free(&bytes);
    if (!whole)
        return -1;
    for (size_t i = 0; i < count; i++)
        files[i].resource->sha256 = i ? "" : whole->sha256;
    return 0;
}

int shipment_upload(const shipment *files, struct session *session, char *job, struct err *err)
{
    for (size_t first = 0, end; first < files->count; first = end) {
        uint64_t size = files->items[first].resource->size;
        for (end = first + 1; end < files->count; end++)
            if ((size += files->items[end].resource->size) > BUNDLE_MOST_BYTES)
                break;
        if (upload_bundle(&files->items[first], end - first, session, job, err) < 0)
            return -1;
    }
    return 0;
}
