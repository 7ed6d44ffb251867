/* The staging directory of a job of several steps, on a local or mounted file system. */
#include "base/file.h"
#include "storage/posix.h"

static char *gathered_dir(const char *staging, uint32_t epoch, struct arena *arena)
{
    char *path = posix_gathered_path(staging, &(Pb__CommitRecord){ .epoch = epoch });
    char *copy = arena_strdup(arena, path);
    free(path);
    return copy;
}

int posix_list_gathered(const char *staging, uint32_t epoch, storage_children *out,
                        struct arena *arena, struct err *err)
{
    return storage_scan(gathered_dir(staging, epoch, arena), "", out, arena, err);
}

/* Apart from attempts' directories, each name is WHAT-EPOCH. */
void posix_forget_steps(const char *staging, uint32_t epoch)
{
    struct arena arena = { 0 };
    struct err ignored; /* all of it goes with the job in any case */
    const char *kept = path_name(gathered_dir(staging, epoch, &arena));
    for (char **name = storage_posix.list(staging, &arena, &ignored); name && *name; name++) {
        const char *dash = strchr(*name, '-');
        uint64_t written_by = dash ? strtoull(dash + 1, NULL, 10) : epoch_in_name(*name);
        if (written_by <= epoch && strcmp(*name, kept) != 0)
            (void)dir_remove(arena_printf(&arena, "%s/%s", staging, *name), &ignored);
    }
    arena_free(&arena);
}
