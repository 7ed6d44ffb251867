#include "worker/task/scratch_limit.h"

#include <fts.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "base/file.h"
#include "base/vec.h"
#include "engine/map_output.h"
#include "storage/storage.h"

/* By default an attempt may hold this many times what is still free, so it leaves a tenth of the
 * room that it would have. A small one is not to blame for a full disk. */
#define TIMES_FREE 9
#define BLAMELESS_BYTES (32 * MIB)

typedef VEC(char *) path_list;

/* Each of an attempt's names in a scratch directory is a stem, alone or with a dot and more. */
static bool has_stem(const char *name, const char *stem)
{
    return text_starts_with(name, stem) && (!name[strlen(stem)] || name[strlen(stem)] == '.');
}

/* Ends the list with NULL. */
static void list_files(const char *dir, const char *job, struct attempt_id attempt,
                       path_list *paths, struct arena *arena)
{
    struct err gone;
    struct id_text own = attempt_name(job, attempt);
    char *output = map_output_path(dir, attempt);
    for (char **name = storage_posix.list(dir, arena, &gone); name && *name; name++)
        if (has_stem(*name, own.text) ||
            (attempt.kind == PB__TASK_KIND__MAP && has_stem(*name, path_name(output))))
            vec_push(paths, arena_printf(arena, "%s/%s", dir, *name));
    vec_push(paths, (char *)NULL);
    free(output);
}

static uint64_t bytes_under(char *const *paths)
{
    FTS *walk = *paths ? fts_open(paths, FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV, NULL) : NULL;
    if (!walk)
        return 0;
    uint64_t bytes = 0;
    for (const FTSENT *entry; (entry = fts_read(walk));)
        if (entry->fts_info == FTS_F && entry->fts_statp->st_nlink)
            bytes += (uint64_t)entry->fts_statp->st_blocks * 512 / entry->fts_statp->st_nlink;
    (void)fts_close(walk);
    return bytes;
}

static char *describe(const struct settings *settings, const char *dir, uint64_t held,
                      uint64_t limit, struct arena *arena)
{
    const char *setting = setting_name(SETTING_SCRATCH_LIMIT);
    const char *why =
        settings_has(settings, SETTING_SCRATCH_LIMIT)
            ? arena_printf(arena, "its limit of %" PRIu64 " bytes; raise %s", limit, setting)
            : arena_printf(arena,
                           "nine tenths of the room there; use more tasks or a larger disk, or set "
                           "%s",
                           setting);
    return arena_printf(arena, "it was killed for holding %" PRIu64 " MB of files in %s, over %s",
                        divide_up(held, MIB), dir, why);
}

static char *enforce_in(const char *dir, const struct container_context *context,
                        struct attempt_id attempt, struct arena *arena)
{
    const struct settings *settings = &context->settings;
    struct statvfs disk;
    if (statvfs(dir, &disk) < 0)
        return NULL;
    /* -1 becomes the largest number. */
    uint64_t limit = settings_has(settings, SETTING_SCRATCH_LIMIT)
                         ? (uint64_t)settings_integer(settings, SETTING_SCRATCH_LIMIT)
                         : max_u64(TIMES_FREE * disk.f_bavail * disk.f_frsize, BLAMELESS_BYTES);
    if ((disk.f_blocks - disk.f_bfree) * disk.f_frsize <= limit)
        return NULL;
    path_list paths = { 0 };
    list_files(dir, context->job, attempt, &paths, arena);
    uint64_t held = bytes_under(paths.items);
    struct err ignored; /* the job's directory is swept at its end */
    for (char **path = paths.items; held > limit && *path; path++)
        (void)dir_remove(*path, &ignored);
    vec_free(&paths);
    return held > limit ? describe(settings, dir, held, limit, arena) : NULL;
}

char *scratch_limit_enforce(const struct container_context *context, struct attempt_id attempt,
                            struct arena *arena)
{
    char *cause = NULL;
    for (size_t i = 0; !cause && i < context->launch->n_scratch_dirs; i++)
        cause = enforce_in(context->launch->scratch_dirs[i], context, attempt, arena);
    return cause;
}
