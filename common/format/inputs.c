#include "format/inputs.h"

#include "base/file.h"
#include "base/message.h"
#include "format/glob.h"
#include "storage/storage.h"

/* The directories being walked, innermost first, to catch a link that leads back to one. */
struct ancestor {
    uint64_t identity;
    const struct ancestor *parent;
};

static int add_path(struct input_list *list, char *path, const struct ancestor *parent,
                    struct err *err);

static bool is_marker(const char *name)
{
    return strcmp(name, "_SUCCESS") == 0 || strcmp(name, "_logs") == 0 ||
           text_ends_with(name, ".crc") || text_starts_with(name, ".weft-");
}

static void skip(struct input_list *list, const char *path)
{
    if (!is_marker(path_name(path)) && list->skipped++ == 0)
        list->first_skipped = path;
}

static int add_directory(struct input_list *list, const char *path, const struct ancestor *self,
                         struct err *err)
{
    if (self->parent && !settings_flag(list->settings, SETTING_INPUT_RECURSIVE))
        return err_set(err, ERR_INVALID, "%s is a subdirectory; to read those too, add -D %s=true",
                       path, setting_name(SETTING_INPUT_RECURSIVE));
    for (const struct ancestor *above = self->parent; above; above = above->parent)
        if (above->identity == self->identity)
            return err_set(err, ERR_INVALID, "%s is a link to a directory that contains it", path);

    char **names = storage_of(path)->list(path, list->arena, err);
    if (!names)
        return -1;
    for (; *names; names++) {
        char *child = arena_printf(list->arena, "%s/%s", path, *names);
        if (name_is_hidden(*names))
            skip(list, child);
        else if (add_path(list, child, self, err) < 0)
            return -1;
    }
    return 0;
}

/* These may look like files, but differ from one process to the next, or have no true size. */
static bool is_kernel_view(const char *path)
{
    static const char *const prefixes[] = { "/dev/stdin", "/dev/fd/", "/proc/", "/sys/" };
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (text_starts_with(path, prefixes[i]))
            return true;
    return false;
}

static int add_path(struct input_list *list, char *path, const struct ancestor *parent,
                    struct err *err)
{
    struct storage_entry entry;
    if (storage_of(path)->inspect(path, &entry, err) < 0)
        return -1;
    if (entry.kind == ENTRY_DIRECTORY)
        return add_directory(list, path, &(struct ancestor){ entry.identity, parent }, err);
    if (entry.kind != ENTRY_FILE || is_kernel_view(path))
        return err_set(
            err, ERR_INVALID,
            "%s is a pipe, a device or made up by the kernel; save its data to a file first", path);
    Pb__InputFile *file = message_new(list->arena, &pb__input_file__descriptor);
    file->path = path;
    file->size = entry.size;
    file->modified_ns = entry.modified_ns;
    vec_push(&list->files, file);
    return 0;
}

static int add_matches(struct input_list *list, const char *pattern, struct err *err)
{
    struct glob_matches matches = { 0 };
    int rc = glob_expand(pattern, list->settings, list->arena, &matches, err);
    /* Hadoop looks only at the last name of a match. */
    bool enters_hidden = settings_follow_hadoop(list->settings), found = false;
    for (size_t i = 0; rc == 0 && i < matches.count; i++) {
        const struct glob_match *match = &matches.items[i];
        if (match->hidden || (match->inside_hidden && !enters_hidden)) {
            skip(list, match->path);
        } else {
            found = true;
            rc = add_path(list, match->path, NULL, err);
        }
    }
    if (rc == 0 && !found)
        rc = err_set(err, ERR_NOT_FOUND, "%s matches %s", pattern,
                     matches.count ? "only names that start with _ or ., which are skipped"
                                   : "no file");
    vec_free(&matches);
    return rc;
}

int input_list_add(struct input_list *list, const char *path, struct err *err)
{
    return add_matches(list, path, err) < 0 ? err_wrap(err, "input") : 0;
}

void input_list_free(struct input_list *list)
{
    vec_free(&list->files);
}
