/* The job API: reading the job's input files outside the maps' own splits. */
#include <inttypes.h>

#include "format/format.h"
#include "job/context.h"
#include "storage/storage.h"

struct weft_file {
    struct weft_task *task;
    const char *path;
    struct byte_source *source; /* NULL after an error */
};

/* Those that maps read, then the side inputs. NULL past the last. */
static Pb__InputFile *file_at(const Pb__JobSpec *spec, size_t index)
{
    if (index < spec->n_inputs)
        return spec->inputs[index];
    return index - spec->n_inputs < spec->n_side_inputs ? spec->side_inputs[index - spec->n_inputs]
                                                        : NULL;
}

static void blame(struct weft_task *task, const char *path, struct err *err)
{
    err_prefix(err, "input %s", path);
    if (!err_is_set(&task->err))
        task->err = *err;
}

/* Files are mostly asked for in order, so the search starts where the last one ended. */
static Pb__InputFile *find_file(struct weft_task *task, const char *path)
{
    size_t count = task->spec->n_inputs + task->spec->n_side_inputs;
    for (size_t tried = 0; tried < count; tried++, task->file_cursor++) {
        Pb__InputFile *file = file_at(task->spec, task->file_cursor % count);
        if (strcmp(file->path, path) == 0)
            return file;
    }
    weft_reject(task, "the job asked for %s, which is not among its input files", path);
    return NULL;
}

uint32_t weft_input_count(const struct weft_task *task)
{
    return task->spec->operands;
}

/* Each list is in order of operand. */
static Pb__InputFile *nth_of_operand(Pb__InputFile *const *files, size_t count, uint32_t operand,
                                     size_t index)
{
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = (low + high) / 2;
        if (files[middle]->operand < operand)
            low = middle + 1;
        else
            high = middle;
    }
    return index < count - low && files[low + index]->operand == operand ? files[low + index]
                                                                         : NULL;
}

static Pb__InputFile *input_file(const Pb__JobSpec *spec, uint32_t input, size_t index)
{
    Pb__InputFile *file = nth_of_operand(spec->inputs, spec->n_inputs, input, index);
    return file ? file : nth_of_operand(spec->side_inputs, spec->n_side_inputs, input, index);
}

const char *weft_input_file(const struct weft_task *task, uint32_t input, size_t index,
                            uint64_t *size)
{
    const Pb__InputFile *file = input_file(task->spec, input, index);
    if (size)
        *size = file ? file->size : 0;
    return file ? file->path : NULL;
}

/* Returns 1 at the end of the file, 0 if `take` has had enough or failed, or -1. */
static int pass_records(struct weft_task *task, struct record_reader *reader,
                        struct weft_record record, weft_take_fn *take, struct err *err)
{
    struct input_record batch[64];
    const struct weft_record *outer = task->record;
    ssize_t count;
    while ((count = reader->read(reader, batch, COUNT_OF(batch), err)) > 0) {
        if (task->host)
            task->host->show_activity(task);
        for (const struct input_record *read = batch; read < batch + count; read++) {
            record.key = bytes_of_slice(read->key);
            record.value = bytes_of_slice(read->value);
            record.offset = read->offset;
            task->record = &record;
            bool more = take(task, &record);
            task->record = outer;
            if (err_is_set(&task->err))
                err_prefix(&task->err, "%s, byte %" PRIu64, record.path, record.offset);
            if (!more || err_is_set(&task->err))
                return 0;
        }
    }
    return count < 0 ? -1 : 1;
}

/* Returns true if it was read to its end. */
static bool read_records(struct weft_task *task, Pb__InputFile *file, weft_take_fn *take)
{
    if (!file || err_is_set(&task->err))
        return false;
    Pb__FileRange whole = PB__FILE_RANGE__INIT;
    whole.file = file;
    whole.length = file->size;
    struct err err, close_err;
    const struct input_format *format = input_format_find(task->settings, &err);
    struct record_reader *reader = format ? format->open(&whole, task->settings, &err) : NULL;
    struct weft_record record = { .path = file->path, .input = file->operand };
    int rc = reader ? pass_records(task, reader, record, take, &err) : -1;
    if (rc < 0)
        blame(task, file->path, &err);
    if (reader && reader->close(reader, &close_err) < 0)
        blame(task, file->path, &close_err);
    return rc > 0;
}

void weft_read_file(struct weft_task *task, const char *path, weft_take_fn *take)
{
    (void)read_records(task, find_file(task, path), take);
}

void weft_read_input(struct weft_task *task, uint32_t input, weft_take_fn *take)
{
    for (size_t i = 0; read_records(task, input_file(task->spec, input, i), take); i++)
        ;
}

struct weft_file *weft_open(struct weft_task *task, const char *path, uint64_t offset)
{
    const Pb__InputFile *input = find_file(task, path);
    struct weft_file *file = xmalloc(sizeof *file);
    *file = (struct weft_file){ task, input ? input->path : "", NULL };
    if (!input)
        return file;
    const struct codec *codec = codec_by_suffix(path);
    struct err err;
    file->source = storage_of(path)->open(input, codec ? 0 : offset, input->size, &err);
    if (file->source && codec)
        file->source = codec_decode(codec, file->source, &err);
    if (!file->source)
        blame(task, path, &err);
    char skipped[16 * KIB];
    for (size_t got = 1; codec && offset && got; offset -= got)
        got = weft_read(file, skipped, min_u64(offset, sizeof skipped));
    return file;
}

size_t weft_read(struct weft_file *file, void *into, size_t size)
{
    struct weft_task *task = file->task;
    size_t done = 0;
    for (ssize_t got = 1; file->source && got > 0 && done < size && !err_is_set(&task->err);) {
        struct err err;
        got = file->source->read(file->source, (char *)into + done, size - done, &err);
        if (got < 0)
            blame(task, file->path, &err);
        else
            done += (size_t)got;
    }
    if (task->host)
        task->host->show_activity(task);
    return done;
}

void weft_close(struct weft_file *file)
{
    struct err err;
    if (file->source && file->source->close(file->source, &err) < 0)
        blame(file->task, file->path, &err);
    free(file);
}
