#include "format/inputs.h"

#include "base/file.h"
#include "format/glob.h"
#include "storage/storage.h"

#define MOST_INPUT_FILES 2000000 /* every task holds the list */

/* The directories being walked, innermost first, to catch a link that leads back to one. */
struct ancestor {
    uint64_t identity;
    const struct ancestor *parent;
};

static int add_path(struct input_list *list, const struct storage_child *child,
                    const struct ancestor *parent, struct err *err);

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
        if (self->identity && above->identity == self->identity)
            return err_set(err, ERR_INVALID, "%s is a link to a directory that contains it", path);

    storage_children children = { 0 };
    int rc = storage_scan(path, "", &children, list->arena, err);
    if (rc == 0 && storage_shows_partial(&children))
        rc = storage_refuse_partial(path, err);
    VEC_EACH (child, &children) {
        if (name_is_hidden(child->name))
            skip(list, child->path);
        else if (rc == 0)
            rc = add_path(list, child, self, err);
    }
    vec_free(&children);
    return rc;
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

static int add_path(struct input_list *list, const struct storage_child *child,
                    const struct ancestor *parent, struct err *err)
{
    const char *path = child->path;
    struct storage_entry entry;
    if (storage_inspect_child(child, &entry, err) < 0)
        return -1;
    if (entry.kind == ENTRY_DIRECTORY)
        return add_directory(list, path, &(struct ancestor){ entry.identity, parent }, err);
    if (entry.kind != ENTRY_FILE || is_kernel_view(path))
        return err_set(
            err, ERR_INVALID,
            "%s is a pipe, a device or made up by the kernel; save its data to a file first", path);
    if (list->found++ == MOST_INPUT_FILES)
        return err_set(err, ERR_INVALID,
                       "a job can read %d files; join small ones, or run several jobs",
                       MOST_INPUT_FILES);
    vec_push(&list->files, storage_input_file(path, &entry, list->arena));
    if (entry.size)
        vec_push(&list->origins, (struct input_origin){ path, list->given, entry.identity });
    return 0;
}

static int add_matches(struct input_list *list, const char *pattern, struct err *err)
{
    struct glob_matches matches = { 0 };
    int rc = glob_expand(pattern, list->settings, list->arena, &matches, err);
    if (rc == 0)
        rc = glob_check_whole(pattern, &matches, err);
    /* Hadoop looks only at the last name of a match. */
    bool enters_hidden = settings_follow_hadoop(list->settings), found = false;
    for (size_t i = 0; rc == 0 && i < matches.count; i++) {
        const struct glob_match *match = &matches.items[i];
        if (match->hidden || (match->inside_hidden && !enters_hidden)) {
            skip(list, match->path);
        } else {
            found = true;
            rc = add_path(list,
                          &(struct storage_child){ .path = match->path, .entry = match->entry },
                          NULL, err);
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
    if (strcmp(path, "-") == 0)
        return err_set(err, ERR_INVALID,
                       "input: tasks cannot read standard input; save its data to a file first");
    list->given = path;
    return add_matches(list, path, err) < 0 ? err_wrap(err, "input") : 0;
}

void input_list_free(struct input_list *list)
{
    vec_free(&list->files);
    vec_free(&list->origins);
}
