#include "format/inputs.h"

#include "base/message.h"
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
        if (**names != '_' && **names != '.') {
            if (add_path(list, child, self, err) < 0)
                return -1;
        } else if (!is_marker(*names) && list->skipped++ == 0) {
            list->first_skipped = child;
        }
    }
    return 0;
}

static int add_path(struct input_list *list, char *path, const struct ancestor *parent,
                    struct err *err)
{
    struct storage_entry entry;
    if (storage_of(path)->inspect(path, &entry, err) < 0)
        return -1;
    if (entry.kind == ENTRY_DIRECTORY)
        return add_directory(list, path, &(struct ancestor){ entry.identity, parent }, err);
    if (entry.kind != ENTRY_FILE)
        return err_set(err, ERR_INVALID, "%s is a pipe or a device; save its data to a file first",
                       path);
    Pb__InputFile *file = message_new(list->arena, &pb__input_file__descriptor);
    file->path = path;
    file->size = entry.size;
    file->modified_ns = entry.modified_ns;
    vec_push(&list->files, file);
    return 0;
}

int input_list_add(struct input_list *list, const char *path, struct err *err)
{
    const struct storage *storage = storage_find(path, err);
    char *resolved = storage ? storage->resolve(path, list->arena, err) : NULL;
    return resolved && add_path(list, resolved, NULL, err) == 0 ? 0 : err_wrap(err, "input");
}

void input_list_free(struct input_list *list)
{
    vec_free(&list->files);
}
