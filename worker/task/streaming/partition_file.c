#include "worker/task/streaming/partition_file.h"

#include "format/format.h"
#include "storage/storage.h"
#include "worker/task/streaming/workspace.h"

static int read_keys(const struct task *task, struct record_reader *reader,
                     const struct key_order *order, struct slice *keys, struct err *err)
{
    if (reader->key_type != order->type)
        return err_set(err, ERR_INVALID, "its keys are %s, but the mapper's are %s",
                       writable_class(reader->key_type), writable_class(order->type));
    struct buf key = { 0 }, scratch = { 0 };
    size_t wanted = task->assignment->reduces - 1, count = 0;
    bool sorted = true;
    ssize_t got;
    for (struct input_record record; (got = reader->read(reader, &record, 1, err)) > 0; count++) {
        if (count >= wanted)
            continue;
        key.size = 0;
        order_encode(order, record.key, &scratch, &key);
        keys[count] = (struct slice){ arena_copy(task->arena, buf_slice(&key)), key.size };
        sorted &= !count || slice_compare(keys[count - 1], keys[count]) <= 0;
    }
    buf_free(&key);
    buf_free(&scratch);
    if (got < 0)
        return -1;
    if (count != wanted)
        return err_set(err, ERR_INVALID, "it has %zu keys, which is right for -numReduceTasks %zu",
                       count, count + 1);
    return sorted ? 0 : err_set(err, ERR_INVALID, "its keys are not in the job's order");
}

static int read_file(const struct task *task, char *path, const struct key_order *order,
                     struct slice *keys, struct err *err)
{
    struct storage_entry entry;
    if (storage_posix.inspect(path, &entry, err) < 0)
        return -1;
    Pb__InputFile file = PB__INPUT_FILE__INIT;
    Pb__FileRange range = PB__FILE_RANGE__INIT;
    file.path = path;
    file.size = range.length = entry.size;
    file.modified_ns = entry.modified_ns;
    range.file = &file;
    struct record_reader *reader = input_format_sequence.open(&range, task->settings, err);
    if (!reader)
        return -1;
    int rc = read_keys(task, reader, order, keys, err);
    return reader->close(reader, rc < 0 ? &(struct err){ 0 } : err) < 0 ? -1 : rc;
}

const struct slice *partition_file_read(const struct task *task, const struct key_order *order,
                                        struct err *err)
{
    const char *name = settings_text(task->settings, SETTING_PARTITION_FILE);
    struct slice *keys = arena_array(task->arena, struct slice, task->assignment->reduces);
    if (read_file(task, workspace_staged_path(task, name), order, keys, err) == 0)
        return keys;
    err_prefix(err, "partition file %s", name);
    return NULL;
}
