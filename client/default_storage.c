#include "client/default_storage.h"

#include "base/file.h"
#include "client/submit.h"
#include "client/user_dirs.h"
#include "storage/hdfs.h"
#include "storage/storage.h"

#define ROOT_IN_TASK "weft_hdfs_root"

static const struct {
    enum setting_id id;
    const char *in_task, *variable;
} sources[] = {
    { SETTING_HDFS_ROOT, ROOT_IN_TASK, "WEFT_HDFS_ROOT" },
    { SETTING_HDFS_HOSTS, "weft_hdfs_hosts", "WEFT_HDFS_HOSTS" },
    { SETTING_DEFAULT_FS, "fs_defaultFS", NULL },
    { SETTING_USER_NAME, "mapreduce_job_user_name", NULL },
};

static void put_variable(struct settings *settings, enum setting_id id, const char *name)
{
    const char *value = getenv(name);
    if (value && *value)
        settings_put(settings, id, "%s", value);
}

void default_storage_read_environment(struct settings *settings)
{
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        if (getenv(ROOT_IN_TASK))
            put_variable(settings, sources[i].id, sources[i].in_task);
        if (sources[i].variable)
            put_variable(settings, sources[i].id, sources[i].variable);
    }
}

static char *personal_root(struct arena *arena)
{
    return arena_printf(arena, "%s/hdfs", user_dir("XDG_DATA_HOME", ".local/share", arena));
}

void default_storage_complete(struct settings *settings, struct arena *arena)
{
    if (!settings_has(settings, SETTING_HDFS_ROOT))
        settings_put(settings, SETTING_HDFS_ROOT, "%s", personal_root(arena));
    if (settings_has(settings, SETTING_DEFAULT_FS) && !settings_has(settings, SETTING_USER_NAME))
        settings_put(settings, SETTING_USER_NAME, "%s", job_user_name(arena));
}

void default_storage_create(const char *typed, const struct settings *settings, struct arena *arena)
{
    const char *root = hdfs_root_of(typed, settings, arena);
    struct err ignored; /* what is then done there will say why it cannot be */
    if (root && path_has_scheme(root))
        root = storage_resolve(root, &(struct settings){ 0 }, arena, &ignored);
    /* A worker that lacks the directory does not share it, and must not write to its own disk. */
    if (!root || *root != '/' || getenv(ROOT_IN_TASK))
        return;
    (void)dir_create(root, strcmp(root, personal_root(arena)) == 0 ? 0700 : 0777, &ignored);
}
