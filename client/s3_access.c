#include "client/s3_access.h"

#include "client/shipping.h"
#include "storage/s3/s3.h"

static bool is_on_s3(const char *path)
{
    return path && storage_of(path) == &storage_s3;
}

static bool any_is_on_s3(Pb__InputFile *const *files, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (is_on_s3(files[i]->path))
            return true;
    return false;
}

/* With the default storage on S3, a task's own `hadoop fs` goes there. */
static bool is_needed(const Pb__JobSpec *spec, const struct settings *settings)
{
    const char *hosts = settings_text(settings, SETTING_HDFS_HOSTS);
    return is_on_s3(spec->output) || any_is_on_s3(spec->inputs, spec->n_inputs) ||
           any_is_on_s3(spec->side_inputs, spec->n_side_inputs) ||
           is_on_s3(settings_text(settings, SETTING_HDFS_ROOT)) ||
           is_on_s3(settings_text(settings, SETTING_DEFAULT_FS)) ||
           (hosts && strstr(hosts, "=s3")) || settings_flag(settings, SETTING_S3_FOR_TASKS);
}

int s3_access_stage(struct session *session, const Pb__JobSpec *spec, Pb__Submission *submission,
                    struct err *err)
{
    if (!is_needed(spec, &session->settings))
        return 0;
    struct buf packed = { 0 };
    if (s3_pack_access(&packed, err) == 0)
        submission->s3_access =
            upload_bytes(session, submission->job, S3_ACCESS_FILE, buf_slice(&packed), err);
    buf_free(&packed);
    return submission->s3_access ? 0 : -1;
}
