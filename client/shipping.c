#include "client/shipping.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "proto/master.pb-c.h"
#include "storage/storage.h"

#define MOST_FILES 50000

/* Calls `take` for each piece of the file, and once for an empty file. */
static int for_each_piece(const char *path, int (*take)(void *, struct slice, struct err *),
                          void *context, struct err *err)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC), rc = 0;
    if (fd < 0)
        return err_sys(err, errno, "%s", path);
    char *piece = xmalloc(RPC_CHUNK_BYTES);
    ssize_t got = RPC_CHUNK_BYTES;
    for (uint64_t offset = 0; rc == 0 && got == RPC_CHUNK_BYTES; offset += RPC_CHUNK_BYTES) {
        got = file_read_at(fd, piece, RPC_CHUNK_BYTES, offset);
        rc = got < 0 ? err_sys(err, errno, "%s", path)
                     : take(context, (struct slice){ piece, (size_t)got }, err);
    }
    free(piece);
    (void)close(fd);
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

const struct shipped_file *shipment_find(const shipment *files, const char *name)
{
    VEC_EACH (file, files)
        if (strcmp(file->resource->name, name) == 0)
            return file;
    return NULL;
}

static int add_file(shipment *files, const char *path, const char *name, uint64_t size,
                    struct arena *arena, struct err *err)
{
    struct hasher *hasher = hasher_new();
    int rc = for_each_piece(path, hash_piece, hasher, err);
    struct shipped_file file = { path, describe(name, hasher, size, arena) };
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
    vec_push(files, file);
    return 0;
}

int shipment_add(shipment *files, const char *path, const char *name, struct arena *arena,
                 struct err *err)
{
    struct storage_entry entry;
    if (storage_posix.inspect(path, &entry, err) < 0)
        return -1;
    if (!path_stays_inside(name))
        return err_set(err, ERR_INVALID, "'%s' cannot be the name of %s; write PATH#NAME", name,
                       path);
    if (entry.kind == ENTRY_FILE)
        return add_file(files, path, name, entry.size, arena, err);
    char **children = storage_posix.list(path, arena, err);
    if (children && !*children)
        return add_file(files, "/dev/null", arena_printf(arena, "%s/" EMPTY_DIRECTORY_MARK, name),
                        0, arena, err);
    for (; children && *children; children++)
        if (shipment_add(files, arena_printf(arena, "%s/%s", path, *children),
                         arena_printf(arena, "%s/%s", name, *children), arena, err) < 0)
            return -1;
    return children ? 0 : -1;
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

int shipment_upload(const shipment *files, struct session *session, char *job, struct err *err)
{
    VEC_EACH (file, files) {
        struct upload upload = upload_of(session, job, file->resource);
        if (for_each_piece(file->path, upload_piece, &upload, err) < 0)
            return -1;
    }
    return 0;
}

Pb__Resource *upload_bytes(struct session *session, char *job, char *name, struct slice bytes,
                           struct err *err)
{
    struct hasher *hasher = hasher_new();
    hasher_add(hasher, bytes);
    Pb__Resource *resource = describe(name, hasher, bytes.size, &session->arena);
    struct upload upload = upload_of(session, job, resource);
    for (size_t size; bytes.size; bytes = slice_from(bytes, size)) {
        size = min_u64(bytes.size, RPC_CHUNK_BYTES);
        if (upload_piece(&upload, (struct slice){ bytes.data, size }, err) < 0)
            return NULL;
    }
    return resource;
}
