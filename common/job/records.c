/* The job API: records in and out. */
#include <inttypes.h>
#include <isa-l/crc.h>

#include "base/scan.h"
#include "job/context.h"

void weft_emit(struct weft_task *task, struct weft_bytes key, struct weft_bytes value)
{
    if (UNLIKELY(!task->out))
        weft_reject(task, "the job called weft_emit() in configure or write");
    else
        task->out->put(task->out, slice_of_bytes(key), slice_of_bytes(value));
}

void weft_emit_to(struct weft_task *task, const char *name, struct weft_bytes key,
                  struct weft_bytes value)
{
    if (!task->host) {
        weft_reject(task, "the job called weft_emit_to() in configure or combine");
        return;
    }
    struct record_sink *sink = task->host->named_output(task, name);
    if (sink)
        sink->put(sink, slice_of_bytes(key), slice_of_bytes(value));
}

void weft_write(struct weft_task *task, struct weft_bytes bytes)
{
    if (UNLIKELY(!task->bytes))
        weft_reject(task, "the job called weft_write() outside write");
    else
        task->bytes->put(task->bytes, slice_of_bytes(bytes), SLICE_EMPTY);
}

bool weft_map(struct weft_task *task, const struct weft_record *record)
{
    weft_map_fn *map = job_map_for(&task->job, record->input);
    if (UNLIKELY(!map || !task->out))
        weft_reject(task, "the job called weft_map() outside read, or for an input without a map");
    if (!map || err_is_set(&task->err))
        return false;
    task->mapped++;
    task->record = record->path ? record : NULL;
    map(task, record);
    task->record = NULL;
    if (UNLIKELY(err_is_set(&task->err)) && record->path)
        err_prefix(&task->err, "%s, byte %" PRIu64, record->path, record->offset);
    return !err_is_set(&task->err) && !err_is_set(&task->out->err) &&
           (!task->map_until || task->mapped < task->map_until);
}

struct weft_bytes weft_whole_key(struct weft_task *task)
{
    return task->groups ? bytes_of_slice(buf_slice(&task->groups->key)) : WEFT_EMPTY;
}

static struct slice group_of_key(struct weft_task *task)
{
    struct weft_bytes key = weft_whole_key(task);
    return (struct slice){ key.data, min_u64(task->group_size(key), key.size) };
}

/* In a secondary sort, a group runs on through the keys that start with its name. */
static bool next_key_of_group(struct weft_task *task)
{
    task->group_ended =
        !groups_next_key(task->groups) || !slice_equal(group_of_key(task), buf_slice(&task->group));
    return !task->group_ended;
}

bool weft_next_value(struct weft_task *task, struct weft_bytes *value)
{
    struct slice next;
    if (!task->groups || task->group_ended)
        return false;
    while (!groups_next_value(task->groups, &next))
        if (!task->group_size || !next_key_of_group(task))
            return false;
    *value = bytes_of_slice(next);
    return true;
}

bool job_next_group(struct weft_task *task, struct weft_bytes *key)
{
    struct groups *groups = task->groups;
    if (!task->group_size) {
        if (!groups_next_key(groups))
            return false;
        *key = (struct weft_bytes){ groups->key.data, groups->key.size };
        return true;
    }
    if (!groups->keys)
        (void)groups_next_key(groups);
    else
        while (!task->group_ended && next_key_of_group(task))
            ;
    if (groups->state == GROUPS_END)
        return false;
    task->group.size = 0;
    buf_append(&task->group, group_of_key(task));
    task->group_ended = false;
    *key = bytes_of_slice(buf_slice(&task->group));
    return true;
}

uint32_t weft_crc32(struct weft_bytes bytes)
{
    return crc32_gzip_refl(0, (const unsigned char *)bytes.data, bytes.size);
}

uint64_t weft_match(const char *data, size_t size, const char *set)
{
    return scan_match(data, size, set);
}
