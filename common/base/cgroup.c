#include "base/cgroup.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"

#define MOST_FILE_BYTES (64 * MIB)

/* Returns a string to free, which is empty if the file cannot be read. */
static char *read_text(const char *dir, const char *file)
{
    char *path = xasprintf("%s/%s", dir, file);
    struct buf bytes = { 0 };
    struct err unreadable;
    char *text =
        xstrdup(file_read(path, MOST_FILE_BYTES, &bytes, &unreadable) < 0 ? "" : buf_text(&bytes));
    buf_free(&bytes);
    free(path);
    return text;
}

struct cgroup_view cgroup_view_read(const char *process_dir, struct arena *arena)
{
    char *memberships = read_text(process_dir, "cgroup");
    char *mounts = read_text(process_dir, "mountinfo");
    struct cgroup_view view = { arena_strdup(arena, memberships), arena_strdup(arena, mounts) };
    free(memberships);
    free(mounts);
    return view;
}

static bool has_word(const char *list, const char *word)
{
    for (size_t size; *list; list += size + (list[size] != 0)) {
        size = strcspn(list, ", \n");
        if (size == strlen(word) && strncmp(list, word, size) == 0)
            return true;
    }
    return false;
}

/* Lines are ID:CONTROLLERS:PATH, with no controllers for version 2. */
static const char *find_membership(char *lines, const char *controller, bool *is_v2)
{
    const char *unified = NULL;
    *is_v2 = false;
    for (char *line; (line = strsep(&lines, "\n"));) {
        (void)strsep(&line, ":");
        const char *controllers = strsep(&line, ":");
        if (line && has_word(controllers, controller))
            return line;
        if (line && !*controllers)
            unified = line;
    }
    *is_v2 = true;
    return unified;
}

/* The kernel writes a space in a mount's path as \040, and so on. */
static char *unescape(char *path)
{
    char *to = path;
    for (const char *from = path; *from; to++) {
        bool is_escape = *from == '\\' && strspn(from + 1, "01234567") >= 3;
        *to = (char)(is_escape ? (from[1] & 7) << 6 | (from[2] & 7) << 3 | (from[3] & 7) : *from);
        from += is_escape ? 4 : 1;
    }
    *to = 0;
    return path;
}

struct mount {
    const char *root, *point, *type, *options;
};

/* A line is ID PARENT DEVICE ROOT POINT ... - TYPE SOURCE OPTIONS. */
static bool parse_mount(char *line, struct mount *mount)
{
    char *tail = strstr(line, " - cgroup"), *fields[5];
    if (!tail)
        return false;
    *tail = 0;
    tail += strlen(" - ");
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (!(fields[i] = strsep(&line, " ")))
            return false;
    mount->root = unescape(fields[3]);
    mount->point = unescape(fields[4]);
    mount->type = strsep(&tail, " ");
    (void)strsep(&tail, " ");
    return (mount->options = tail) != NULL;
}

/* What is left of `path` under `root`, or NULL. A container often has only its own part mounted. */
static const char *path_below(const char *root, const char *path)
{
    size_t size = strcmp(root, "/") == 0 ? 0 : strlen(root);
    if (strncmp(path, root, size) != 0 || (path[size] && path[size] != '/') ||
        text_starts_with(path + size, "/../") || strcmp(path + size, "/..") == 0)
        return NULL;
    return strcmp(path + size, "/") == 0 ? "" : path + size;
}

struct cgroup cgroup_find(const struct cgroup_view *view, const char *controller,
                          struct arena *arena)
{
    struct cgroup found = { 0 };
    const char *path =
        find_membership(arena_strdup(arena, view->memberships), controller, &found.is_v2);
    char *lines = arena_strdup(arena, view->mounts);
    struct mount mount;
    for (char *line; path && (line = strsep(&lines, "\n"));) {
        if (!parse_mount(line, &mount) || found.is_v2 != (strcmp(mount.type, "cgroup2") == 0) ||
            !(found.is_v2 || has_word(mount.options, controller)))
            continue;
        const char *below = path_below(mount.root, path);
        if (below) { /* the last one, as it may cover the others */
            found.dir = arena_printf(arena, "%s%s", mount.point, below);
            found.mount_size = strlen(mount.point);
        }
    }
    return found;
}

bool cgroup_read_number(const char *dir, const char *file, const char *key, uint64_t *value)
{
    char *text = read_text(dir, file), *lines = text;
    const char *number = key ? NULL : text;
    for (const char *line; !number && (line = strsep(&lines, "\n"));)
        if (text_starts_with(line, key) && line[strlen(key)] == ' ')
            number = line + strlen(key) + 1;
    bool found = number && isdigit((unsigned char)*number);
    if (found)
        *value = strtoull(number, NULL, 10);
    free(text);
    return found;
}

bool cgroup_lists(const char *dir, const char *file, const char *word)
{
    char *text = read_text(dir, file);
    bool found = has_word(text, word);
    free(text);
    return found;
}

bool cgroup_write(const char *dir, const char *file, const char *format, ...)
{
    char *path = xasprintf("%s/%s", dir, file);
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    free(path);
    if (fd < 0)
        return false;
    va_list arguments;
    va_start(arguments, format);
    bool written = vdprintf(fd, format, arguments) > 0;
    va_end(arguments);
    (void)close(fd);
    return written;
}

bool cgroup_had_oom_kill(const char *dir)
{
    uint64_t kills;
    return (cgroup_read_number(dir, "memory.events", "oom_kill", &kills) ||
            cgroup_read_number(dir, "memory.oom_control", "oom_kill", &kills)) &&
           kills > 0;
}
