#include "format/output_part.h"

#include "storage/storage.h"

static int write_counting(struct byte_sink *counter, struct slice bytes, struct err *err)
{
    struct output_part *part = CONTAINER_OF(counter, struct output_part, counter);
    part->bytes_written += bytes.size;
    return part->file->write(part->file, bytes, err);
}

static int close_counting(struct byte_sink *counter, bool keep, struct err *err)
{
    struct output_part *part = CONTAINER_OF(counter, struct output_part, counter);
    return part->file->close(part->file, keep, err);
}

int output_part_open(struct output_part *part, const struct settings *settings, struct err *err)
{
    const struct output_format *format = output_format_find(settings, err);
    const struct codec *codec = NULL;
    if (!format || (!format->compresses_itself && output_codec_find(settings, &codec, err) < 0))
        return -1;
    const char *suffix = codec ? codec->suffix : format->suffix;
    /* Even a file that will be abandoned is created: gathering expects the attempt's place. */
    char *name = xasprintf("%s-%05u%s", part->name ? part->name : "part", part->number,
                           suffix ? suffix : "");
    part->file = storage_of(part->staging)
                     ->create(part->staging, part->attempt, name, part->may_feed_step, err);
    free(name);
    if (!part->file)
        return -1;
    part->counter = (struct byte_sink){ write_counting, close_counting };
    struct byte_sink *bytes = codec ? codec_encode(codec, &part->counter, err) : &part->counter;
    if (!bytes)
        return -1;
    part->writer = format->open(bytes, settings);
    part->writer->key_type = part->key_type;
    part->writer->value_type = part->value_type;
    part->sink = &part->writer->sink;
    part->lazy = settings_flag(settings, SETTING_OUTPUT_LAZY);
    return 0;
}

int output_part_close(struct output_part *part, bool keep, struct err *err)
{
    struct record_writer *writer = part->writer;
    part->writer = NULL;
    part->sink = NULL;
    return writer->close(writer, keep && (writer->sink.records || !part->lazy), err);
}
