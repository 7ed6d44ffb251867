#include "storage/s3/s3.h"

#include "storage/s3/files.h"
#include "storage/s3/path.h"
#include "storage/s3/source.h"
#include "storage/s3/staging.h"

const struct storage storage_s3 = {
    .resolve = s3_resolve,
    .inspect = s3_inspect,
    .scan = s3_scan,
    .open = s3_open,
    .interrupt = s3_interrupt,
    .read_ahead = s3_read_ahead,
    .activity = http_activity,
    .check_output = s3_check_output,
    .staging_path = s3_staging_path,
    .prepare = s3_prepare,
    .check_staging = s3_check_staging,
    .create = s3_create,
    .gather = s3_gather,
    .publish = s3_publish,
    .list_gathered = s3_list_gathered,
    .forget_steps = s3_forget_steps,
    .discard = s3_discard,
    .withdraw = s3_withdraw,
    .measure = s3_measure,
    .extend_journal = s3_extend_journal,
    .read_journal = s3_read_journal,
    .files = &s3_file_ops,
};
