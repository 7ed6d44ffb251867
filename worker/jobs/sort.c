#include <weft/job.h>

static void map(struct weft_task *task, const struct weft_record *record)
{
    weft_emit(task, record->value, WEFT_EMPTY);
}

WEFT_JOB(.name = "sort", .summary = "sort lines in byte order, as `LC_ALL=C sort` does", .map = map,
         .total_order = true, .spread_keys = true);
