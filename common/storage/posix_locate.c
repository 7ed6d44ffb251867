/* A file system does not say which host has a file, so the settings do. */
#include "base/file.h"
#include "base/text.h"
#include "storage/posix.h"

static bool is_under_any(const char *path, const char *directories)
{
    char *copy = xstrdup(directories);
    bool found = false;
    for (char *rest = copy; rest && !found;)
        found = path_is_within(path, text_trim(strsep(&rest, ",")));
    free(copy);
    return found;
}

void posix_locate(const Pb__InputFile *file, const struct settings *settings,
                  worker_found_fn *found, void *context)
{
    VEC_EACH (given, &settings->given) {
        char *worker = setting_subject(SETTING_LOCAL_PATHS, given->name);
        if (worker && is_under_any(file->path, given->value))
            found(context, worker);
        free(worker);
    }
}
