/* Reads each file as a SequenceFile if it starts like one, and otherwise as text. */
#include "format/sequence.h"
#include "format/text_input.h"
#include "storage/storage.h"

static struct record_reader *open_either(const Pb__FileRange *range,
                                         const struct settings *settings, struct err *err)
{
    struct byte_source *file = storage_of(range->file->path)->open(range->file, 0, 0, err);
    if (!file)
        return NULL;
    char start[sizeof SEQUENCE_MAGIC - 1];
    ssize_t size = file->read(file, start, sizeof start, err);
    if (file->close(file, size < 0 ? &(struct err){ 0 } : err) < 0 || size < 0)
        return NULL;
    bool is_sequence = slice_starts_with((struct slice){ start, (size_t)size }, SEQUENCE_MAGIC);
    return (is_sequence ? input_format_sequence : input_format_text).open(range, settings, err);
}

static int check_either(const struct settings *settings, struct err *err)
{
    return input_format_text.check(settings, err);
}

const struct input_format input_format_auto = {
    .name = "auto",
    .hadoop_class = "AutoInputFormat",
    .open = open_either,
    .cutting = text_cutting,
    .check = check_either,
};
