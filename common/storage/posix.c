/* Input from a local or mounted file system. */
#include "storage/posix.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

static char *posix_resolve(const char *path, struct arena *arena, struct err *err)
{
    const char *local = text_starts_with(path, "file:/") ? path + strlen("file:") : path;
    if (text_starts_with(path, "file://localhost/"))
        local = path + strlen("file://localhost");
    else if (!*path || (text_starts_with(path, "file://") && local[2] != '/')) {
        err_format(err, ERR_INVALID, "'%s' is not a path: write PATH or file:///PATH", path);
        return NULL;
    }
    char *absolute = path_absolute(local, err);
    char *resolved = absolute ? arena_strdup(arena, absolute) : NULL;
    free(absolute);
    return resolved;
}

int64_t posix_time_ns(struct timespec time)
{
    return (int64_t)((uint64_t)time.tv_sec * 1000000000 + time.tv_nsec);
}

struct storage_entry posix_entry_of(const struct stat *status)
{
    return (struct storage_entry){
        .kind = S_ISREG(status->st_mode)   ? ENTRY_FILE
                : S_ISDIR(status->st_mode) ? ENTRY_DIRECTORY
                                           : ENTRY_OTHER,
        .size = (uint64_t)status->st_size,
        .modified_ns = posix_time_ns(status->st_mtim),
        .identity = status->st_ino ^ (uint64_t)status->st_dev << 44,
    };
}

static int posix_inspect(const char *path, struct storage_entry *entry, struct err *err)
{
    struct stat status;
    if (stat(path, &status) < 0 || (S_ISREG(status.st_mode) && access(path, R_OK) < 0))
        return err_sys(err, errno, "%s", path);
    *entry = posix_entry_of(&status);
    return 0;
}

static int is_child(const struct dirent *entry)
{
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

static char **posix_list(const char *path, struct arena *arena, struct err *err)
{
    struct dirent **entries;
    int count = scandir(path, &entries, is_child, alphasort); /* weft stays in the C locale */
    if (count < 0) {
        err_format_errno(err, errno, "%s", path);
        return NULL;
    }
    char **names = arena_array(arena, char *, (size_t)count + 1);
    for (int i = 0; i < count; i++) {
        names[i] = arena_strdup(arena, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return names;
}

struct posix_source {
    struct byte_source source;
    const Pb__InputFile *file;
    int fd;
    uint64_t offset;
};

static int check_unchanged(const struct posix_source *posix, struct err *err)
{
    struct stat status;
    if (fstat(posix->fd, &status) < 0)
        return err_sys(err, errno, "inspect");
    if ((uint64_t)status.st_size == posix->file->size &&
        posix_time_ns(status.st_mtim) == posix->file->modified_ns)
        return 0;
    return err_set(err, ERR_INVALID,
                   "the file has changed since the job was submitted, or this worker sees another "
                   "file at that path than the client does");
}

static ssize_t posix_read(struct byte_source *source, char *into, size_t capacity, struct err *err)
{
    struct posix_source *posix = CONTAINER_OF(source, struct posix_source, source);
    ssize_t got = file_read_at(posix->fd, into, capacity, posix->offset);
    if (got < 0)
        return err_sys(err, errno, "read");
    posix->offset += (uint64_t)got;
    return got;
}

static int posix_close(struct byte_source *source, struct err *err)
{
    struct posix_source *posix = CONTAINER_OF(source, struct posix_source, source);
    int rc = check_unchanged(posix, err);
    (void)close(posix->fd);
    free(posix);
    return rc;
}

static struct byte_source *posix_open(const Pb__InputFile *file, uint64_t offset, uint64_t end,
                                      struct err *err)
{
    (void)end;
    struct posix_source opened = { { posix_read, posix_close }, file, -1, offset };
    opened.fd = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (opened.fd < 0) {
        err_format_errno(err, errno, "the client saw this file, but this worker cannot open it");
        return NULL;
    }
    if (check_unchanged(&opened, err) < 0) {
        (void)close(opened.fd);
        return NULL;
    }
    struct posix_source *posix = xmalloc(sizeof *posix);
    *posix = opened;
    return &posix->source;
}

const struct storage storage_posix = {
    .resolve = posix_resolve,
    .inspect = posix_inspect,
    .list = posix_list,
    .open = posix_open,
    .locate = posix_locate,
    .check_output = posix_check_output,
    .staging_path = posix_staging_path,
    .prepare = posix_prepare,
    .check_staging = posix_check_staging,
    .create = posix_create,
    .gather = posix_gather,
    .publish = posix_publish,
    .list_gathered = posix_list_gathered,
    .forget_steps = posix_forget_steps,
    .discard = posix_discard,
    .withdraw = posix_withdraw,
    .measure = posix_measure,
    .extend_journal = posix_extend_journal,
    .read_journal = posix_read_journal,
    .files = &posix_file_ops,
};
