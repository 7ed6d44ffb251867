#include "tests/fuzz/records.h"

#include "base/message.h"
#include "codec/coder.h"
#include "storage/storage.h"

struct cuts draw_cuts(struct slice *input)
{
    struct cuts cuts;
    for (size_t i = 0; i < CUTS; i++)
        cuts.at[i] = draw_place(input, UINT16_MAX);
    return cuts;
}

size_t cuts_to_borders(struct cuts cuts, size_t size, size_t borders[CUTS + 2])
{
    size_t count = 0;
    borders[0] = 0;
    do {
        size_t next = size;
        for (size_t i = 0; i < CUTS; i++)
            if (cuts.at[i] % (size + 1) > borders[count])
                next = min_u64(next, cuts.at[i] % (size + 1));
        borders[++count] = next;
    } while (borders[count] < size);
    return count;
}

Pb__InputFile *input_file_of(const char *name, struct slice bytes)
{
    struct err err;
    struct storage_entry entry;
    Pb__InputFile *file = message_new(&fuzz_arena, &pb__input_file__descriptor);
    file->path = fuzz_file(name, bytes);
    REQUIRE_OK(storage_posix.inspect(file->path, &entry, &err), &err);
    file->size = entry.size;
    file->modified_ns = entry.modified_ns;
    return file;
}

void append_record(struct buf *out, struct slice key, struct slice value)
{
    writable_pack(WRITABLE_TEXT, key, out);
    writable_pack(WRITABLE_TEXT, value, out);
}

static bool read_range(const struct input_format *format, const Pb__FileRange *range,
                       struct buf *out)
{
    struct err err;
    struct record_reader *reader = format->open(range, &fuzz_settings, &err);
    struct input_record records[5];
    ssize_t count = -1;
    while (reader && (count = reader->read(reader, records, COUNT_OF(records), &err)) > 0)
        for (ssize_t i = 0; i < count; i++)
            append_record(out, records[i].key, records[i].value);
    if (count < 0)
        REQUIRE_KIND(&err, ERR_INVALID);
    else
        REQUIRE(reader->bytes_read == range->length);
    if (reader)
        REQUIRE_OK(reader->close(reader, &err), &err);
    return count == 0;
}

struct slice read_cut(Pb__InputFile *file, struct cuts cuts)
{
    struct err err;
    const struct input_format *format = input_format_find(&fuzz_settings, &err);
    if (!format)
        return (struct slice){ 0 };
    if (format->cutting(file->path, &fuzz_settings) == CUT_NOWHERE)
        cuts = (struct cuts){ 0 };
    size_t borders[CUTS + 2], count = cuts_to_borders(cuts, file->size, borders);
    struct buf out = { 0 };
    bool sound = true;
    for (size_t i = 0; i < count; i++) {
        Pb__FileRange range = PB__FILE_RANGE__INIT;
        range.file = file;
        range.start = borders[i];
        range.length = borders[i + 1] - borders[i];
        sound &= read_range(format, &range, &out);
    }
    struct slice records = fuzz_keep(&out);
    return sound ? records : (struct slice){ 0 };
}

struct slice read_whole(Pb__InputFile *file)
{
    return read_cut(file, (struct cuts){ 0 });
}

struct slice encode_in_pieces(const struct codec *codec, struct slice raw, struct cuts cuts)
{
    struct err err;
    struct coder *encoder = codec->new_encoder(&err);
    REQUIRE(encoder);
    struct buf packed = { 0 };
    size_t borders[CUTS + 2], count = cuts_to_borders(cuts, raw.size, borders);
    for (size_t i = 0; i < count; i++) {
        struct slice piece = { raw.data + borders[i], borders[i + 1] - borders[i] };
        REQUIRE_OK(coder_encode(encoder, piece, true, &packed, &err), &err);
    }
    coder_free(encoder);
    return fuzz_keep(&packed);
}

void add_option(Pb__JobSpec *spec, char *name, char *value)
{
    Pb__Setting *option = message_new(&fuzz_arena, &pb__setting__descriptor);
    option->name = name;
    option->value = value;
    message_append(&fuzz_arena, spec, options, option);
}
