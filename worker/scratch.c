#include "worker/scratch.h"

#include <fcntl.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/file.h"
#include "engine/map_output.h"

/* Creates the directory if need be. 0 if it is read-only or failing. */
static uint64_t free_bytes_in(const char *dir)
{
    struct err unusable;
    struct statvfs disk;
    if (dir_create(dir, 0700, &unusable) < 0 ||
        faccessat(AT_FDCWD, dir, W_OK | X_OK, AT_EACCESS) < 0 || statvfs(dir, &disk) < 0)
        return 0;
    bool out_of_inodes = disk.f_files && !disk.f_favail; /* some file systems count none */
    return out_of_inodes ? 0 : (uint64_t)disk.f_bavail * disk.f_frsize;
}

size_t scratch_choose(char *const *dirs, size_t count)
{
    size_t best = 0;
    uint64_t most = 0;
    for (size_t i = 0; count > 1 && i < count; i++) {
        uint64_t free_bytes = free_bytes_in(dirs[i]);
        best = free_bytes > most ? i : best;
        most = max_u64(most, free_bytes);
    }
    return best;
}

char *scratch_find_map_output(char *const *dirs, size_t count, struct attempt_id map)
{
    for (size_t i = 0;; i++) {
        char *path = map_output_path(dirs[i], map);
        if (i + 1 == count || faccessat(AT_FDCWD, path, F_OK, AT_EACCESS) == 0)
            return path;
        free(path);
    }
}
