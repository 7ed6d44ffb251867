#include "storage/storage.h"

#include "storage/hdfs.h"

static const struct {
    const char *scheme;
    const struct storage *storage;
} storages[] = {
    { "file", &storage_posix },
};

const struct storage *storage_find(const char *path, struct err *err)
{
    struct slice scheme = { path, strcspn(path, ":/") };
    if (!text_starts_with(path + scheme.size, "://"))
        return &storage_posix;
    for (size_t i = 0; i < COUNT_OF(storages); i++)
        if (slice_equal(scheme, slice_of(storages[i].scheme)))
            return storages[i].storage;
    err_format(err, ERR_INVALID,
               "%s: weft has no %.*s storage; use a path that the client and all workers share",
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
