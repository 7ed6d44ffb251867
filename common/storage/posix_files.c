/* The operations of `weft fs` on a local or mounted file system. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "storage/posix.h"

#define NS_PER_SECOND 1000000000

/* The name last looked up: a listing asks for the same few again and again. */
struct account_name {
    uint32_t id;
    char text[64];
};

static const char *name_of(uint32_t id, bool is_group, struct arena *arena)
{
    static struct account_name last_user, last_group;
    struct account_name *last = is_group ? &last_group : &last_user;
    if (!*last->text || last->id != id) {
        const struct group *group = is_group ? getgrgid(id) : NULL;
        const struct passwd *user = is_group ? NULL : getpwuid(id);
        last->id = id;
        if (group || user)
            (void)snprintf(last->text, sizeof last->text, "%s",
                           group ? group->gr_name : user->pw_name);
        else
            (void)snprintf(last->text, sizeof last->text, "%u", id);
    }
    return arena_strdup(arena, last->text);
}

static int describe(const char *path, struct file_info *info, struct arena *arena, struct err *err)
{
    struct stat status, target;
    if (lstat(path, &status) < 0)
        return err_sys(err, errno, "%s", path);
    bool is_link = S_ISLNK(status.st_mode);
    if (is_link && stat(path, &target) == 0)
        status = target;
    struct storage_entry entry = posix_entry_of(&status);
    *info = (struct file_info){
        .path = path,
        .kind = entry.kind,
        .is_link = is_link,
        .size = entry.size,
        .modified_ns = entry.modified_ns,
        .accessed_ns = posix_time_ns(status.st_atim),
        .mode = status.st_mode & ALLPERMS,
        .owner = name_of(status.st_uid, false, arena),
        .group = name_of(status.st_gid, true, arena),
        .identity = entry.identity,
    };
    return 0;
}

static int list(const char *path, file_infos *out, struct arena *arena, struct err *err)
{
    char **names = storage_posix.list(path, arena, err);
    for (; names && *names; names++) {
        struct file_info child;
        if (describe(path_join(path, *names, arena), &child, arena, err) == 0)
            vec_push(out, child);
        else if (err->sys_errno != ENOENT)
            return -1;
    }
    return names ? 0 : -1;
}

struct descriptor_source {
    struct byte_source source;
    int fd;
};

static ssize_t read_some(struct byte_source *source, char *into, size_t capacity, struct err *err)
{
    ssize_t got = read(CONTAINER_OF(source, struct descriptor_source, source)->fd, into, capacity);
    return got < 0 ? err_sys(err, errno, "read") : got;
}

static int close_source(struct byte_source *source, struct err *err)
{
    (void)err;
    struct descriptor_source *own = CONTAINER_OF(source, struct descriptor_source, source);
    if (own->fd != STDIN_FILENO)
        (void)close(own->fd);
    free(own);
    return 0;
}

struct byte_source *posix_source_of(int fd)
{
    struct descriptor_source *own = xmalloc(sizeof *own);
    *own = (struct descriptor_source){ { read_some, close_source }, fd };
    return &own->source;
}

static struct byte_source *read_file(const struct file_info *file, uint64_t offset, struct err *err)
{
    int fd = open(file->path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0 && (!offset || lseek(fd, (off_t)offset, SEEK_SET) >= 0))
        return posix_source_of(fd);
    err_format_errno(err, errno, "%s", file->path);
    if (fd >= 0)
        (void)close(fd);
    return NULL;
}

static int make_directory(const char *path, struct err *err)
{
    return dir_create(path, 0777, err);
}

/* Goes from descriptor to descriptor, so that a directory which is swapped for a link meanwhile is
 * not followed either. Unlike dir_remove(), it respects permissions. */
static int remove_tree(int parent_fd, const char *name, const char *path, struct err *err)
{
    int fd = openat(parent_fd, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC), rc = 0;
    bool is_directory = fd >= 0 || (errno != ENOTDIR && errno != ELOOP);
    DIR *directory = fd < 0 ? NULL : fdopendir(fd);
    if (directory) /* what a failure leaves must not pass for whole */
        (void)unlinkat(fd, SUCCESS_MARKER, 0);
    for (const struct dirent *entry; directory && rc == 0 && (entry = readdir(directory));) {
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
            continue;
        char *child = xasprintf("%s/%s", path, entry->d_name);
        rc = remove_tree(fd, entry->d_name, child, err);
        free(child);
    }
    if (directory)
        (void)closedir(directory);
    if (rc == 0 && unlinkat(parent_fd, name, is_directory ? AT_REMOVEDIR : 0) < 0 &&
        errno != ENOENT)
        rc = err_sys(err, errno, "remove %s", path);
    return rc;
}

static int remove_file(const struct file_info *file, bool recursive, struct err *err)
{
    if (recursive)
        return remove_tree(AT_FDCWD, file->path, file->path, err);
    bool is_directory = file->kind == ENTRY_DIRECTORY && !file->is_link;
    if (unlinkat(AT_FDCWD, file->path, is_directory ? AT_REMOVEDIR : 0) < 0)
        return err_sys(err, errno, "%s", file->path);
    return 0;
}

static int rename_file(const char *from, const char *to, struct err *err)
{
    if (rename_without_replacing(from, to) < 0)
        return err_sys(err, errno, "rename %s to %s", from, to);
    return posix_sync_parent(to, err);
}

/* By name or number. No name gives the id that chown() takes for "as it is". */
static int find_account(const char *name, bool is_group, uint32_t *id, struct err *err)
{
    const struct group *group = name && is_group ? getgrnam(name) : NULL;
    const struct passwd *user = name && !is_group ? getpwnam(name) : NULL;
    int64_t number = UINT32_MAX;
    if (name && !group && !user &&
        (!text_to_integer(name, &number) || number < 0 || number >= UINT32_MAX))
        return err_set(err, ERR_INVALID, "there is no %s '%s'", is_group ? "group" : "user", name);
    *id = group ? group->gr_gid : user ? user->pw_uid : (uint32_t)number;
    return 0;
}

static struct timespec time_to_set(bool is_wanted, int64_t ns)
{
    int64_t fraction = (ns % NS_PER_SECOND + NS_PER_SECOND) % NS_PER_SECOND;
    return (struct timespec){ (ns - fraction) / NS_PER_SECOND, is_wanted ? fraction : UTIME_OMIT };
}

static int change_file(const char *path, const struct file_change *change, struct err *err)
{
    uint32_t user, group;
    if (find_account(change->owner, false, &user, err) < 0 ||
        find_account(change->group, true, &group, err) < 0)
        return -1;
    const struct timespec times[] = { time_to_set(change->has_accessed, change->accessed_ns),
                                      time_to_set(change->has_modified, change->modified_ns) };
    if (((change->owner || change->group) && chown(path, user, group) < 0) ||
        (change->has_mode && chmod(path, change->mode) < 0) ||
        utimensat(AT_FDCWD, path, times, 0) < 0)
        return err_sys(err, errno, "%s", path);
    return 0;
}

static int measure_space(const char *path, struct storage_space *space, struct err *err)
{
    struct statvfs status;
    if (statvfs(path, &status) < 0)
        return err_sys(err, errno, "%s", path);
    *space = (struct storage_space){ .size = status.f_blocks * status.f_frsize,
                                     .used = (status.f_blocks - status.f_bfree) * status.f_frsize,
                                     .available = status.f_bavail * status.f_frsize };
    return 0;
}

const struct file_ops posix_file_ops = {
    .describe = describe,
    .list = list,
    .read = read_file,
    .write = posix_write_whole,
    .make_directory = make_directory,
    .remove = remove_file,
    .rename = rename_file,
    .append = posix_append,
    .change = change_file,
    .space = measure_space,
};
