#include "worker/output_list.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"

static int open_list(const char *job_dir, int flags)
{
    char *path = xasprintf("%s/" OUTPUT_LIST_NAME, job_dir);
    int fd = open(path, flags | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0600);
    free(path);
    return fd;
}

bool output_list_add(const char *job_dir, struct attempt_id map, uint64_t *offset)
{
    char entry[OUTPUT_ENTRY_SIZE];
    output_entry_store(entry, map);
    int fd = open_list(job_dir, O_WRONLY | O_CREAT | O_APPEND);
    if (fd < 0)
        return false;
    off_t end = write(fd, entry, sizeof entry) == sizeof entry ? lseek(fd, 0, SEEK_CUR) : -1;
    (void)close(fd);
    *offset = (uint64_t)end - sizeof entry;
    return end >= 0;
}

struct slice output_list_read(char *const *job_dirs, size_t dir_count, uint64_t offset,
                              uint32_t count, struct arena *arena)
{
    int fd = -1;
    for (size_t i = 0; fd < 0 && i < dir_count; i++)
        fd = open_list(job_dirs[i], O_RDONLY);
    if (fd < 0)
        return SLICE_EMPTY;
    size_t size = min_u64(count, OUTPUT_RUN_MOST_MAPS) * OUTPUT_ENTRY_SIZE;
    char *entries = arena_alloc(arena, size);
    ssize_t got = file_read_at(fd, entries, size, offset);
    (void)close(fd);
    return got > 0 ? (struct slice){ entries, (size_t)got } : SLICE_EMPTY;
}
