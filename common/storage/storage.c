#include "storage/storage.h"

#include "base/message.h"
#include "storage/file_ops.h"
#include "storage/hdfs.h"
#include "storage/s3/s3.h"

static const struct {
    const struct storage *storage;
    const char *schemes[4]; /* ended by NULL */
} storages[] = {
    { &storage_posix, { "file" } },
    { &storage_s3, { "s3", "s3a", "s3n" } },
};

/* Returns NULL for an unknown scheme. */
static const struct storage *storage_find(const char *path, struct err *err)
{
    struct slice scheme = { path, strcspn(path, ":/") };
    if (!text_starts_with(path + scheme.size, "://"))
        return &storage_posix;
    for (size_t i = 0; i < COUNT_OF(storages); i++)
        for (const char *const *known = storages[i].schemes; *known; known++)
            if (slice_equal(scheme, slice_of(*known)))
                return storages[i].storage;
    err_format(
        err, ERR_INVALID,
        "%s: weft has no %.*s storage; use s3://, or a path that the client and all workers share",
        path, (int)scheme.size, path);
    return NULL;
}

char *storage_resolve(const char *typed, const struct settings *settings, struct arena *arena,
                      struct err *err)
{
    const char *mapped = hdfs_map(typed, settings, arena, err);
    const struct storage *storage = mapped ? storage_find(mapped, err) : NULL;
    return storage ? storage->resolve(mapped, arena, err) : NULL;
}

const struct storage *storage_of(const char *resolved_path)
{
    struct err unknown;
    const struct storage *storage = storage_find(resolved_path, &unknown);
    return storage ? storage : &storage_posix; /* which then reports that it has no such file */
}

const char *storage_place(const char *resolved_path)
{
    const char *mark = *resolved_path == '/' ? NULL : strstr(resolved_path, "://");
    return mark ? mark + strlen("://") : resolved_path;
}

int storage_scan(const char *path, const char *start, storage_children *out, struct arena *arena,
                 struct err *err)
{
    const struct storage *storage = storage_of(path);
    if (storage->scan)
        return storage->scan(path, start, out, arena, err);
    char **names = storage->list(path, arena, err);
    for (; names && *names; names++)
        if (text_starts_with(*names, start))
            vec_push(out, (struct storage_child){ path_join(path, *names, arena), *names, NULL });
    return names ? 0 : -1;
}

int storage_inspect_child(const struct storage_child *child, struct storage_entry *entry,
                          struct err *err)
{
    if (!child->entry)
        return storage_of(child->path)->inspect(child->path, entry, err);
    *entry = *child->entry;
    return 0;
}

static bool has_child(const storage_children *children, const char *name)
{
    VEC_EACH (child, children)
        if (strcmp(child->name, name) == 0)
            return true;
    return false;
}

bool storage_shows_partial(const storage_children *all)
{
    return has_child(all, PUBLISHING_MARKER) && !has_child(all, SUCCESS_MARKER);
}

int storage_refuse_partial(const char *directory, struct err *err)
{
    return err_set(err, ERR_INVALID,
                   "%s is not whole: a job is publishing it, or was lost while it did", directory);
}

Pb__InputFile *storage_input_file(const char *path, const struct storage_entry *entry,
                                  struct arena *arena)
{
    Pb__InputFile *file = message_new(arena, &pb__input_file__descriptor);
    file->path = (char *)path;
    file->size = entry->size;
    file->modified_ns = entry->modified_ns;
    file->version = *entry->version ? arena_strdup(arena, entry->version) : NULL;
    return file;
}

void storage_read_ahead(Pb__FileRange *const *ranges, size_t count)
{
    for (size_t i = 0; i < COUNT_OF(storages); i++)
        if (storages[i].storage->read_ahead)
            storages[i].storage->read_ahead(ranges, count);
}

unsigned storage_activity(void)
{
    unsigned activity = 0;
    for (size_t i = 0; i < COUNT_OF(storages); i++)
        activity += storages[i].storage->activity ? storages[i].storage->activity() : 0;
    return activity;
}
